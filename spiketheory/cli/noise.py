"""``spiketheory noise``."""

import json
from typing import Annotated, Any

import typer

from spiketheory.cli._options import Digits, Json

CONTEXT = {"ignore_unknown_options": True}  # a density may begin with a minus sign


def command(
    spec: Annotated[
        str, typer.Argument(help="A name such as sech or student_t(nu=5), or an expression in x.")
    ],
    support: Annotated[str | None, typer.Option(metavar="LO,HI", help="Where the expression holds.")] = None,
    transform: Annotated[
        str | None, typer.Option(metavar="Q(x)", help="Also the gain in SNR from this transform.")
    ] = None,
    digits: Digits = 15,
    as_json: Json = False,
) -> None:
    """The constants of a noise density, and which of JCL's assumptions it meets.

    The density need not be normalised: it is standardised to mean 0 and variance 1.
    """
    from spiketheory.noise.density import Noise
    from spiketheory.output.noise_summary import lines, summary

    found: dict[str, Any] = summary(Noise(spec, support), digits, transform)
    print(json.dumps(found, indent=2) if as_json else "\n".join(lines(found)))
