# @title Set-up: run this cell first { display-mode: "form" }
if __name__ == "__main__":  # which it is not while the notebook is being graded

    def _course_files(name: str, url: str) -> str:
        """Find the assignment's folder. Fetch it, and install the grader, if they are not here yet."""
        import importlib.util
        import io
        import subprocess
        import sys
        import urllib.request
        import zipfile
        from pathlib import Path

        here = Path.cwd()

        def found() -> list[Path]:
            places = [here.parent, here / "assignments", *here.glob("course/**/assignments")]
            return [place / name for place in places if (place / name / "assignment.toml").is_file()]

        archives = []
        if url and not found():
            try:
                archives.append(urllib.request.urlopen(url, timeout=60).read())
            except OSError as error:
                print(f"The course could not be fetched from {url} ({error}).")
        if not archives and not found() and "google.colab" in sys.modules:
            print("Upload the course as one zip. On its GitHub page, that is Code > Download ZIP.")
            archives += importlib.import_module("google.colab.files").upload().values()
        for archive in filter(zipfile.is_zipfile, map(io.BytesIO, archives)):
            zipfile.ZipFile(archive).extractall(here / "course")
        if not found():
            raise RuntimeError(
                f"The folder assignments/{name} is not here. In Jupyter, open this notebook from that "
                "folder. In Colab, run this cell again and upload the zip of the whole course."
            )
        folder = found()[0]
        if not importlib.util.find_spec("grader"):
            print("Installing the grader. This happens once.")
            harness = folder.parents[1] / ".harness"
            project = harness if harness.is_dir() else harness.parent
            pip = [sys.executable, "-m", "pip", "install", str(project)]
            if (ended := subprocess.run(pip, capture_output=True)).returncode:
                raise RuntimeError(f"It could not be installed:\n{ended.stderr.decode(errors='replace')}")
            importlib.invalidate_caches()
        return str(folder)

    _folder = _course_files("$name", url="$url")
    import grader.notebook

    check = grader.notebook.start(_folder)
