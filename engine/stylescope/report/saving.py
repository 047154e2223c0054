"""Turns figures into files. A figure of the same data is drawn only once."""

import json
import logging
import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from stylescope.report.drawing import Layer, house_style, texts_in
from stylescope.report.fonts import fallback_fonts, illegible_words
from stylescope.report.kept_figures import Files, KeptFigures
from stylescope.report.section import Draw
from stylescope.runtime.direction import isolate_names
from stylescope.runtime.errors import listing
from stylescope.runtime.forking import map_forked

_DPI, _POINTS_PER_INCH = 300, 72


@dataclass(frozen=True)
class Saved:
    """What the page needs of a figure. `layers` describes the marks of a map, as `_describe` does."""

    svg: bytes
    layers: list[dict[str, Any]]


def save_figures(
    figures: Mapping[str, Draw], folder: Path | None, kept: KeptFigures | None = None
) -> dict[str, Saved]:
    """Draw the figures, write their files if there is a folder, and warn of letters that no font has."""
    files = draw_figures(figures, kept)
    facts = {name: json.loads(files[name]["json"]) for name in figures}
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for name, suffix in product(figures, ("svg", "pdf", "png")):
            (folder / f"{name}.{suffix}").write_bytes(files[name][suffix])
    _warn_of({word for own in facts.values() for word in own["illegible"]})
    return {name: Saved(files[name]["svg"], facts[name]["layers"]) for name in figures}


def draw_figures(figures: Mapping[str, Draw], kept: KeptFigures | None) -> dict[str, Files]:
    """Return each figure's SVG, PDF and PNG, with no date in any. Those in `kept` are not drawn again."""
    found = kept.find(figures) if kept else {}
    missing = {name: draw for name, draw in figures.items() if name not in found}
    if not missing:
        return found
    import_writers()  # once, for all the processes that draw
    with house_style():
        drawn = dict(zip(missing, map_forked(_draw, list(missing.values())), strict=True))
    if kept:
        kept.add(drawn, lasting=[name for name in drawn if json.loads(drawn[name]["json"])["usual_font"]])
    return found | drawn


def import_writers() -> None:
    """Import what writes each kind of file."""
    for module in ("matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg", "pypdfium2"):
        import_module(module)


def _draw(draw: Draw) -> Files:
    figure, svg, pdf = draw(), BytesIO(), BytesIO()
    figure.savefig(svg, format="svg", dpi=_DPI, metadata={"Date": None})
    figure.savefig(pdf, format="pdf", dpi=_DPI, metadata={"CreationDate": None})
    labels = [text.get_text() for text in texts_in(figure)]
    facts = {
        "layers": [_describe(layer, figure.bbox.size) for layer in getattr(figure, "layers", ())],
        "illegible": [word for label in labels for word in illegible_words(label)],
        "usual_font": not any(any(fallback_fonts(label)) for label in labels),
    }
    files = {"svg": svg.getvalue(), "pdf": pdf.getvalue(), "json": json.dumps(facts).encode()}
    return files | {"png": _as_png(files["pdf"])}


def _as_png(pdf: bytes) -> bytes:
    """Return a picture of the page. PDFium makes it in a quarter of the time that Matplotlib would take."""
    from PIL.PngImagePlugin import putchunk
    from pypdfium2 import PdfDocument

    with PdfDocument(pdf) as document:
        scale = _DPI / _POINTS_PER_INCH - 1e-6  # It rounds the number of pixels up.
        pixels = document[0].render(scale=scale, rev_byteorder=True).to_numpy()
        height, width, _ = pixels.shape
        # Pillow would try every filter on every row. With none, charts are as small, in a third of the time.
        rows = np.pad(pixels.reshape(height, 3 * width), ((0, 0), (1, 0)))
    png, dots_a_metre = BytesIO(), round(_DPI / 0.0254)
    png.write(b"\x89PNG\r\n\x1a\n")
    putchunk(png, b"IHDR", struct.pack(">IIBB3x", width, height, 8, 2))  # 8 bits of each of RGB
    putchunk(png, b"pHYs", struct.pack(">IIB", dots_a_metre, dots_a_metre, 1))
    putchunk(png, b"IDAT", zlib.compress(rows.data, 1))
    putchunk(png, b"IEND")
    return png.getvalue()


def _describe(layer: Layer, size: tuple[float, float]) -> dict[str, Any]:
    """Return a layer's label, look and names, with `x` and `y` in thousandths from the top left corner."""
    spots = layer.marks.get_transform().transform(layer.marks.get_xydata()) / size
    x, y = np.rint(1000 * np.nan_to_num(spots)).astype(int).T
    where = {"x": x.tolist(), "y": (1000 - y).tolist()}
    return {
        "label": layer.label,
        **layer.look._asdict(),
        "filled": bool(layer.look.filled),
        "names": list(map(str, layer.names)),
        **where,
    }


def _warn_of(illegible: set[str]) -> None:
    if illegible:
        message = (
            f"No installed font has the letters of {listing(sorted(illegible), 3)}, so the PNG and PDF "
            "figures show boxes for them. Install one that does, such as a Noto font, and run again. The "
            "report and the SVG figures use the reader's fonts."
        )
        logging.getLogger("stylescope").warning(isolate_names(message))
