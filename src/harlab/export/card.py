"""The card beside an export: what an app's developer must know, in Markdown.

Users' text stands only in indented blocks, on one line, where Markdown takes none of it for markup.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from harlab.export.identity import Identity
from harlab.export.result import Exported
from harlab.models.signature import Signature, Smoothing

if TYPE_CHECKING:
    from harlab.models.model import Model

_SMOOTH = """\
def smooth(expected, probabilities):
    belief = expected * np.maximum(probabilities, 1e-4) / prior
    belief /= belief.sum()
    smoothed = belief ** (1 / temperature)
    return belief @ transitions, smoothed / smoothed.sum()"""


def card_for(model: "Model", identity: Identity, exported: Exported, *, int8: bool, made_up: bool) -> str:
    signature, origin = model.signature, model.origin
    paragraphs = [
        f"# {exported.path.name}",
        _block([f"name     {identity.name}", f"version  {identity.version}", f"author   {identity.author}"]),
        f"An activity classifier of harlab's {model.recipe.family} family, trained on {origin.windows:,} "
        f"windows from {origin.subjects:,} subjects. The file has {exported.size:,} bytes, with "
        f"{'int8' if int8 else 'float32'} weights.",
        *_input(signature),
        "## Output",
        f"float32, `[1, {len(signature.classes)}]`: a probability for each label, in this order.",
        _block(f"{at:<3}{label}" for at, label in enumerate(signature.classes)),
        *(_smoothing(signature.smoothing, signature.step) if signature.smoothing else ()),
        "## Check",
        f"The file was run on {'made-up' if made_up else 'recorded'} signals before it was written. "
        + exported.agreement,
    ]
    return "\n\n".join(paragraphs) + "\n"


def _input(signature: Signature) -> Iterator[str]:
    span, rate, width = signature.span, signature.rate, max(map(len, signature.channels))
    yield "## Input"
    yield (
        f"float32, `[1, {len(signature.channels)}, {span}]`: {span} samples of the first channel, oldest "
        f"first, then {span} of the next, and so on. Give raw values in these units, with Android's axes and "
        "signs. Scaling and features are inside the model."
    )
    rows = enumerate(zip(signature.channels, signature.units, strict=True))
    yield _block(f"{at:<3}{name:<{width}}  {unit}" for at, (name, unit) in rows)
    yield (
        f"The samples must be evenly spaced at **{rate:g} Hz**. Devices do not deliver the rate that is "
        f"asked for, so resample by their timestamps. Run the model every {signature.step} samples "
        f"({signature.step / rate:g} s), and never across a gap."
    )
    if signature.margin:
        yield (
            f"The answer is for the middle {signature.length} samples. The {signature.margin} on each side "
            f"are context, which in live use adds a **delay of {signature.delay_s:g} s** after the window's "
            "end. At a gap and at a recording's ends, mirror the signal about its first and last sample."
        )
    else:
        yield f"The answer is for the whole {span / rate:g} s, with no delay after its last sample."


def _smoothing(smoothing: Smoothing, step: int) -> Iterator[str]:
    def numbers(row: Iterable[float]) -> str:
        return "[" + ", ".join(f"{value:.7g}" for value in row) + "]"

    rows = "".join(f"    {numbers(row)},\n" for row in smoothing.transitions)
    yield "## Smoothing"
    yield (
        "The model was made to be smoothed, but the file keeps no state, so the app does it. Set "
        "`expected = prior` at the start and after each gap. For each window, call "
        "`expected, smoothed = smooth(expected, probabilities)` and use `smoothed`. `transitions[a][b]` is "
        f"the chance that label b follows label a, for windows that start {step} samples apart."
    )
    yield (
        f"```python\nimport numpy as np\n\ntransitions = np.array([\n{rows}])\n"
        f"prior = np.array({numbers(smoothing.prior)})\ntemperature = {smoothing.temperature:.7g}\n\n"
        f"{_SMOOTH}\n```"
    )


def _block(lines: Iterable[str]) -> str:
    return "\n".join("    " + (line if line.isprintable() else repr(line)[1:-1]).rstrip() for line in lines)
