"""``spiketheory simulate``."""

import json
from typing import Annotated, Any

import typer

from spiketheory.cli._options import Json, Noises, Seed, Settings, settings
from spiketheory.errors import InputError


def command(
    name: Annotated[str, typer.Argument(help="A formula from the catalogue.")],
    size: Annotated[
        list[str],
        typer.Option(metavar="N", help="The dimension, or T for two views. Several are extrapolated."),
    ],
    set_: Settings = None,
    noise: Noises = None,
    prior: Annotated[str | None, typer.Option(help="rademacher, spherical, sparse or sparse(SHARE).")] = None,
    draws: Annotated[int, typer.Option(metavar="K", help="Matrices at each size and rank.")] = 100,
    seed: Seed = 0,
    workers: Annotated[int | None, typer.Option(help="The most processes to use.")] = None,
    dense: Annotated[bool, typer.Option("--dense", help="Use the slow reference sampler.")] = False,
    as_json: Json = False,
) -> None:
    """Measure a quantity on random matrices, beside its prediction.

    A list, as in --set snr=2,3, plants one spike for each entry. A law's argument may be a list too.
    """
    from spiketheory.output.tables.grids import split
    from spiketheory.simulation.measure import simulate

    values: dict[str, Any] = settings(set_, noise)
    options: dict[str, Any] = {
        "size": split(",".join(size)),
        "draws": draws,
        "seed": seed,
        "workers": workers,
        "dense": dense,
    }
    options |= {"name": name, "progress": True} | ({} if prior is None else {"prior": prior})
    if twice := values.keys() & options.keys():
        raise InputError(f"{min(twice)} is set twice, or has an option of its own")
    lists: dict[str, Any] = {
        key: parts for key, text in values.items() if "noise" not in key and len(parts := split(text)) > 1
    }
    result = simulate(**options | values | lists)
    if as_json:
        print(json.dumps(_fields(result) | {"notes": result.notes}, indent=2))
        return
    for line in _lines(result, next(iter(lists.values()), None)):
        print(line)
    for note in result.notes:
        print(f"note: {note}")


def _fields(result: Any) -> dict[str, Any]:
    fields = {key: _json(getattr(result, key)) for key in ("predicted", "mean", "stderr")}
    fields |= {key: getattr(result, key) for key in ("name", "size", "draws", "not_finite")}
    fields["exact"] = None if result.exact is None else _json(result.exact)
    return fields | ({"sizes": list(map(_fields, result.sizes))} if result.sizes else {})


def _json(value: Any) -> Any:
    """JSON has no complex numbers, and none that are not finite."""
    import numpy as np

    if np.ndim(value):
        return list(map(_json, value))
    if value.imag:
        return {"real": _json(value.real), "imag": _json(value.imag)}
    return float(value.real) if np.isfinite(value) else None


def _lines(result: Any, labels: list[str] | None) -> list[str]:
    """A row for each size and each entry of a list, with the mean to the second digit of its error."""
    import numpy as np

    has_exact = any(each.exact is not None for each in (*result.sizes, result))
    rows = [("at", "size", "predicted", *["exact"] * has_exact, "mean", "stderr")]
    for index, label in enumerate(labels or [""]):
        for each in (*result.sizes, result):
            predicted, mean, stderr = (np.ravel(v)[index] for v in (each.predicted, each.mean, each.stderr))
            digits = 2 + np.log10(abs(mean)) // 1 - np.log10(stderr) // 1 if mean and stderr > 0 else 6
            shown = f"{mean:#.{int(np.clip(digits, 1, 15))}g}", f"{stderr:#.2g}"
            exact = "" if each.exact is None else f"{np.ravel(each.exact)[index]:.8g}"
            rows.append((label, str(each.size or "limit"), f"{predicted:.8g}", *[exact] * has_exact, *shown))
    columns = [[cell.rjust(max(map(len, column))) for cell in column] for column in zip(*rows, strict=True)]
    return ["  ".join(row) for row in zip(*columns[not labels :], strict=True)]
