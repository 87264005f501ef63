"""A small manual whose pages have a template, and share subjects only by their titles."""

SUBJECTS = {
    "Event Loop": ("Running", "Stopping", "Debugging", "Embedding"),
    "Shared Memory": ("Sizing", "Mapping", "Freeing"),
    "Signal Handlers": ("Writing", "Removing", "Nesting"),
}
OTHERS = ("Glossary", "Licence", "Credits", "Roadmap", "History")


def manual_page(title):
    return (
        f"<title>{title} | Acme Manual</title><h1>{title}</h1>"
        "<p>This article explains a part of Acme. It is not on WebAssembly platforms."
        f"<h2 id=use>Return Value</h2><p>{title} needs a thread."
    )


def write_manual(folder):
    folder.mkdir()
    titles = [f"{verb} {subject}" for subject, verbs in SUBJECTS.items() for verb in verbs]
    for number, title in enumerate((*titles, *OTHERS)):
        (folder / f"{number}.html").write_text(manual_page(title))
    return folder
