"""Students' Markdown, formulas and HTML, as markup that can neither run nor fetch anything."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

MAX_FORMULA = 5000  # characters
MACRO = re.compile(r"\\(def|\w*newcommand|newenvironment)\b")  # a few of these can expand without bound
# Markdown also escapes plain brackets in this way, so in a paragraph it takes a sign of mathematics.
BRACKETED = re.compile(r"\\\[((?:(?!\\[][]).)+)\\\]", re.DOTALL)
MATHEMATICAL = re.compile(r"[\\^_=]")
EMBEDDED_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")
TAGS = {
    *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "code", "div", "span", "img"),
    *("b", "strong", "i", "em", "u", "s", "del", "sub", "sup", "ul", "ol", "li", "dl", "dt", "dd"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
PROSE_TAGS = "|".join(sorted(TAGS - {"s"} | {"font", "center"}))  # <s> starts a sentence in a language model
NO_TAG = re.compile(rf"<(?!/?(?:{PROSE_TAGS})(?:\s*/?>|\s+[\w-]+\s*=))", re.IGNORECASE)
MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd", "mphantom"),
    "menclose",
}
MATH_ATTRIBUTES = {
    "display",
    "displaystyle",
    "mathvariant",
    "stretchy",
    "fence",
    "form",
    "linethickness",
}
ATTRIBUTES = dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES) | {
    "mspace": {"width"},
    "menclose": {"notation"},
    "mtd": {"columnalign"},
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
Figure = Callable[[str], str | None]  # from an image's address to the image itself, as a data: URL


def _formula(latex: str, options: dict[str, Any]) -> str:
    if len(latex) <= MAX_FORMULA and not MACRO.search(latex):
        plain = latex.replace("{aligned}", "{align*}")  # the converter knows only the second
        try:
            return convert(plain, display="block" if options["display_mode"] else "inline")
        except Exception:  # it has an exception of its own for each way that LaTeX can be wrong
            pass
    return f"<code>{escape(latex)}</code>"


def _bracketed_formula(state: Any, silent: bool) -> bool:
    """The plugin knows `\\[ ... \\]` only as a paragraph of its own."""
    found = BRACKETED.match(state.src, state.pos, state.posMax)
    if not (found and MATHEMATICAL.search(found[1])):
        return False
    if not silent:
        state.push("math_inline_double", "math", 0).content = found[1]
    state.pos = found.end()
    return True


def _address(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """A link becomes its text, and where it led."""
    opening = next(tokens[n] for n in range(index, -1, -1) if tokens[n].type == "link_open")
    return "" if opening.markup == "autolink" else f" <code>{escape(opening.attrs['href'])}</code>"


def _html(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """In prose, `<unk>` and `a<b and c>d` are words, which must not vanish as unknown tags would."""
    return NO_TAG.sub("&lt;", tokens[index].content)


_markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_markdown.use(texmath_plugin, delimiters="brackets")
_markdown.use(
    dollarmath_plugin, renderer=_formula, double_inline=True, allow_labels=False, allow_digits=False
)
_markdown.use(amsmath_plugin, renderer=lambda latex: _formula(latex, {"display_mode": True}))
_markdown.inline.ruler.before("escape", "bracketed_formula", _bracketed_formula)
_markdown.add_render_rule("link_close", _address)
_markdown.add_render_rule("html_inline", _html)
_markdown.add_render_rule("html_block", _html)


def clean(html: str, figure: Figure = lambda address: None) -> Markup:
    def checked(tag: str, attribute: str, value: str) -> str | None:
        return figure(value) if attribute == "src" and not EMBEDDED_IMAGE.match(value) else value

    return Markup(
        nh3.clean(
            html, TAGS | MATH_TAGS, attributes=ATTRIBUTES, attribute_filter=checked, url_schemes={"data"}
        )
    )


def markdown(text: str, figure: Figure = lambda address: None) -> Markup:
    return clean(_markdown.render(text), figure)
