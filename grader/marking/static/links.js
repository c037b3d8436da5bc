// Give out and revoke markers' links.
import { $, post } from "./requests.js";

const { url } = $("#markers").dataset;

function tell(text, link = "") {
  $("#link").replaceChildren(text, Object.assign(document.createElement("code"), { textContent: link }));
  $("#link").hidden = false;
}

async function change(invitation) {
  try {
    const { link } = await post(url, invitation), { name } = invitation;
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    $("#markers table").replaceWith(page.querySelector("#markers table"));
    tell(link ? `Send this to ${name} alone. It is shown only now, and replaces any earlier link of theirs.` : `The link of ${name} no longer works. Their marks stay.`, link);
  } catch (error) {
    tell(error.message);
  }
}

$("#markers").onsubmit = (event) => {
  event.preventDefault();
  change({ name: event.target.marker.value });
  event.target.reset();
};
$("#markers").onclick = ({ target }) => void (target.dataset.revoke && change({ name: target.dataset.revoke, revoke: true }));
