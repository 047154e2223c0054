"""Feeds damaged files to every reader, and reports each traceback or hang.

python benchmarks/fuzz_readers.py [--cases 300] [--seed 0] [--keep FOLDER]

Each sample is changed `--cases` times: bytes are altered, cut, repeated or replaced by awkward ones, in a
zipped file mostly within one of its members. A reader may give a corpus or an InputError. The files
that fail are saved in `--keep`.
"""

import argparse
import pickle
import random
import signal
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pandas as pd

from stylescope.corpus import load_corpus
from stylescope.corpus.pickles import read_matrix
from stylescope.runtime.errors import InputError

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.documents import SCAN, docx, epub, line, lines, odt, pdf, run, tei, zipped

HANG_SECONDS = 10  # of processor time
AWKWARD = [
    *(bytes([byte]) for byte in b"\0\1\4\n\r \"'<>&{}[]()\\/,;|#*^-.09\x80\xff"),
    *(
        b"-1",
        b"0",
        b"1e999",
        b"NaN",
        b"null",
        b"9" * 30,
        b"../",
        b"&#0;",
        b"&x;",
        b"\\ud800",
        b"\xef\xbb\xbf",
    ),
    *(b"<w/>", b"<pc> </pc>", b"<choice/>", b"<sp/>", b"<a href='#'>1</a>", b"\\u-1 ", b"\\bin9 ", b"\\uc"),
]
TABLE = pd.DataFrame({"id": ["a", "b"], "author": ["Ames", "Bell"], "text": ["Go on, café.", 'Say "no".']})
PAGE = """<body><nav>Home</nav><main><h1>One</h1><p>The café<sup><a id="r" href="#n">1</a></sup> was<br>shut.
<pre>a\nb</pre><ul><li><a href="b">Next</a></ul><p id="n"><a href="#r">1</a> A note.</p></main></body>"""
PLAY = """<div type="act"><head>I</head><sp who="#jo"><p><hi>JO.</hi> <s><w join="right">C&e;</w><pc>"</pc>
<w>st</w><c> </c></s><app><lem>a</lem></app><choice><sic>b</sic></choice><lb break="no"/></p></sp></div>"""
RTF = r"""{\rtf1\ansi\ansicpg1251{\fonttbl{\f1\fcharset161 G;}}\uc1\u1076? \'e4{\f1 \'e1}\par{\deleted a}
{\field{\*\fldinst{HYPERLINK "a"}}{\fldrslt b}}{\footnote c}{\pict\bin2 ab}\cell d}"""


def saved(write: Callable[..., object], **options: object) -> bytes:
    content = BytesIO()
    write(content, **options)
    return content.getvalue()


def samples() -> dict[str, bytes]:
    """Return a sound file of each kind, by a name that says how it is given."""
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end"))
    field = f"{begin}<w:r><w:instrText>TOC</w:instrText></w:r>{end}"
    page = line("A TALE", 40) + lines(["The boat^1^ came ba-", "ck late."]) + line("^1^ So.", 700, size=9)
    book = "Author: Jo Ames\n*** START OF THE PROJECT GUTENBERG EBOOK A ***\nGo on.\nEND OF PROJECT GUTENBERG"
    author = '<author><persName>Jo Ames (1801)</persName><persName xml:lang="el">A</persName></author>'
    files = {
        "A_a.txt": book,
        "A_a.xml": tei(PLAY, '<!DOCTYPE TEI [<!ENTITY e "&#233;">]>', author),
        "A_a.docx": docx(
            f"<w:p>{run('Go')}{field}<w:del>{run('no')}</w:del></w:p>", '<w:style w:styleId="a"/>'
        ),
        "A_a.odt": odt("<p>Go<note><p>no</p></note><s/>on.</p>"),
        "A_a.pdf": pdf(
            [page + line("1", 750), page + line("T", 124, 50, 36) + SCAN + page * 9], packed=False
        ),
        "A_packed.pdf": pdf([page]),
        "A_a.epub": epub({"a": PAGE}, "<dc:creator>Jo</dc:creator>", '<reference type="toc" href="a"/>'),
        "A_a.html": PAGE,
        "A_a.md": "---\na: b\n---\n# One\n\n*Go*[^a] [on](b).\n\n> - c\n\n|a|\n|-|\n|b|\n\n[^a]: No.\n",
        "A_a.rtf": RTF,
        "corpus.zip": zipped(
            {"c/A_a.txt": "Go.", "c/B_é.docx": docx("No."), "c/metadata.csv": "id,work\nA_a,b"}
        ),
        "corpus.csv": TABLE.to_csv(index=False),
        "corpus.tsv": TABLE.to_csv(index=False, sep="\t"),
        "corpus.json": TABLE.to_json(orient="records"),
        "corpus.jsonl": TABLE.to_json(orient="records", lines=True),
        "corpus.xlsx": saved(TABLE.to_excel, index=False),
        "corpus.parquet": saved(TABLE.to_parquet),
        "metadata.csv": "id;author;source\na;Cole;b\nb;Dunn;\n",
        "features.csv": "id,x,y\na,1.5,2\nb,3,4\n",
        "vectors.json": '[{"id": "a", "v": [1, 2.5]}, {"id": "b", "v": [3, 4]}]',
        "vectors.npz": saved(np.savez, ids=np.array(["a", "b"]), vectors=np.eye(2)),
        "matrix.pkl": pickle.dumps(np.eye(2)),
    }
    return {name: file.encode() if isinstance(file, str) else file for name, file in files.items()}


def changed(content: bytes, rng: random.Random) -> bytes:
    if content.startswith(b"PK") and rng.random() < 0.7:
        with ZipFile(BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice(list(members))
        return zipped(members | {name: changed(members[name], rng)})
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 4, 30])
        elsewhere = rng.randrange(len(content) + 1)
        awkward = rng.choice(AWKWARD)
        pieces = [b"", rng.randbytes(end - start), awkward, awkward, content[elsewhere : elsewhere + 20]]
        pieces.append(rng.choice([awkward, content[start:end]]) * rng.choice([2, 300, 20_000]))
        content = content[:start] + rng.choice(pieces) + (content[end:] if rng.random() < 0.95 else b"")
    return content


def read(path: Path) -> None:
    if path.stem == "matrix":
        read_matrix(path)
    elif path.stem in ("metadata", "features"):
        load_corpus(TABLE, **{path.stem: path})
    elif path.stem == "vectors":
        load_corpus(TABLE, vectors={"x": path})
    else:
        load_corpus(path)


class Hang(BaseException):
    """No reader can catch this."""


def interrupt(*_: object) -> None:
    raise Hang


def outcomes(cases: int, seed: int, folder: Path) -> Iterator[tuple[Path, str]]:
    """Yield each file while it exists, with "read", "refused" or a traceback."""
    for name, sample in samples().items():
        path, rng = folder / name, random.Random(f"{seed} {name}")
        path.write_bytes(sample)
        read(path)
        for _ in range(cases):
            path.write_bytes(changed(sample, rng))
            handler = signal.signal(signal.SIGPROF, interrupt)
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                with warnings.catch_warnings(action="ignore"):
                    read(path)
                outcome = "read"
            except InputError:
                outcome = "refused"
            except (Exception, Hang):
                outcome = traceback.format_exc(-4)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
                signal.signal(signal.SIGPROF, handler)
            yield path, outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    with TemporaryDirectory() as folder:
        for path, outcome in outcomes(arguments.cases, arguments.seed, Path(folder)):
            counts[outcome if outcome in ("read", "refused") else "failed"] += 1
            if outcome not in ("read", "refused"):
                print(f"Case {counts.total()}, {path.name}:\n{outcome}", flush=True)
                if arguments.keep:
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    (arguments.keep / f"{counts.total()}-{path.name}").write_bytes(path.read_bytes())
    print(", ".join(f"{counts[outcome]:,} {outcome}" for outcome in ("read", "refused", "failed")))
    sys.exit(int(counts["failed"] > 0))


if __name__ == "__main__":
    main()
