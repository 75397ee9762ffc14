"""The text of HTML, PDF and Word files. Blank lines keep their blocks from running together."""

import io
import re
import threading
import zipfile

from transforms.read.stream import ReadError, too_large_decompressed

_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|img|ins|kbd|label|mark|nobr|q|ruby|s|"
    "samp|small|span|strike|strong|sub|sup|time|tt|u|var|wbr"
)
_UNSEEN = frozenset(("script", "style", "noscript", "template", "svg", "iframe", "-comment"))
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_WORD_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_pdfium_lock = threading.Lock()  # PDFium is not thread-safe


def html_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

    parts: list[str] = []
    pending: list[LexborNode | str | None] = [LexborHTMLParser(html).root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node is None or node.tag in _UNSEEN:
            continue
        elif node.tag == "-text":
            parts.append(re.sub(r"[ \t\r\n\f]+", " ", node.text_content or ""))
        elif node.tag == "br":
            parts.append("\n")
        else:
            edge = "" if _INLINE.fullmatch(node.tag or "") else "\n\n"
            pending += [edge, *reversed(list(node.iter(include_text=True))), edge]
    text = re.sub(" ?\n ?", "\n", re.sub(" {2,}", " ", "".join(parts)))
    return re.sub("\n{3,}", "\n\n", text).strip()


def pdf_text(content: bytes) -> str:
    import pypdfium2

    with _pdfium_lock:
        try:
            pdf = pypdfium2.PdfDocument(content)
        except pypdfium2.PdfiumError as error:
            reason = "encrypted" if "password" in str(error) else "corrupt_file"
            raise ReadError(reason, str(error)) from None
        try:
            pages = [page.get_textpage().get_text_range() for page in pdf]
        finally:
            pdf.close()
    # PDFium joins a word that was hyphenated at a line's end, and leaves a marker there.
    text = "\n\n".join(pages).replace("\r\n", "\n").replace("\ufffe", "").replace("\x02", "")
    if not text.strip():
        raise ReadError(
            "no_text_layer", "the PDF has no text, as with a scan. Run OCR on it first."
        )
    return text


def docx_text(content: bytes, max_decompressed: int) -> str:
    """The body's paragraphs in order, those in tables and text boxes included."""
    import docx

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_decompressed:
            raise too_large_decompressed(max_decompressed)
    body = docx.Document(io.BytesIO(content)).element.body
    for repeated in list(body.iter(_FALLBACK, f"{_WORD}moveFrom")):
        repeated.getparent().remove(repeated)
    paragraphs: dict[object, list[str]] = {paragraph: [] for paragraph in body.iter(f"{_WORD}p")}
    for run in body.iter(f"{_WORD}r"):
        parts = paragraphs.get(next(run.iterancestors(f"{_WORD}p"), None), [])
        for child in run:
            kind = str(child.tag).removeprefix(_WORD)
            parts.append((child.text or "") if kind == "t" else _WORD_MARKS.get(kind, ""))
    return "\n\n".join(text for parts in paragraphs.values() if (text := "".join(parts)).strip())
