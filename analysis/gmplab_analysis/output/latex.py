"""Users' text as LaTeX, and a figure as a float. What would be read as markup is escaped."""

import re
import unicodedata

# pdfLaTeX stops at a Greek letter. These are the ones that it has a name for.
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_GREEK += " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"


def _greek_letter(name: str) -> str:
    # Unicode's spelling.
    letter = unicodedata.lookup(f"greek small letter {name.lower().replace('lambda', 'lamda')}")
    return letter if name.islower() else letter.upper()


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "_%&#{}"}
    | {_greek_letter(name): f"$\\{name}$" for name in _GREEK.split()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
        # In maths, since the text forms are Type 3 in a plain installation.
        "$": r"\(\$\)",
        "µ": r"$\mu$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "\N{MINUS SIGN}": "$-$",
        "×": r"$\times$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
    }
)


def escape(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))
    # At the start of a row, these would be an argument of the line break or the rule before.
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped


def label(kind: str, name: str) -> str:
    """For example "fig:tail", which \\ref takes."""
    return f"{kind}:" + re.sub(r"[^\w-]", "-", name, flags=re.ASCII)


def caption(lead: str, notes: str, key: str) -> str:
    """Only the lead is as bold as the paper's captions are, and only it is in a list of figures."""
    own = escape(lead)
    rest = rf" \textmd{{{escape(notes)}}}" if notes else ""
    return rf"\caption[{{{own}}}]{{{own}{rest}}}\label{{{key}}}"


def figure_float(name: str, lead: str, notes: str, inches: float, *, spans_columns: bool) -> str:
    """For a file beside NAME.pdf, wherever the paper inputs it from. It needs graphicx."""
    kind, width = "figure*" if spans_columns else "figure", f"{inches:g}in"
    lines = [
        rf"\begin{{{kind}}}",
        r"\centering",
        "% The picture is in the folder of this file. LaTeX knows that folder since 2020.",
        r"\edef\gmplabfolder{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}%",
        rf"\includegraphics[width=\ifdim{width}>\linewidth\linewidth\else{width}\fi]"
        rf"{{\gmplabfolder {name}.pdf}}",
        caption(lead, notes, label("fig", name)),
        "% ACM's class asks for a description, for readers who cannot see the picture.",
        rf"\ifdefined\Description\Description{{{escape(lead)}}}\fi",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"
