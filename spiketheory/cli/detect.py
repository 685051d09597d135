"""``spiketheory detect``."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from spiketheory.cli._options import Json, Noises, Seed, Settings, settings
from spiketheory.errors import InputError


def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="CSV or other text, Excel, Parquet or .npy, with samples in rows."
        ),
    ],
    other: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A second view of the same samples.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="spiked_mean, spiked_covariance or spiked_wigner.")
    ] = None,
    snr: Annotated[str | None, typer.Option(help="Also run the weak-detection test at this SNR.")] = None,
    level: Annotated[str, typer.Option(help="The chance of a false alarm.")] = "0.05",
    max_rank: Annotated[int | None, typer.Option(help="The most signals to report.")] = None,
    transform: Annotated[
        bool, typer.Option(help="Apply the noise's score to each entry, where that helps.")
    ] = True,
    noise: Noises = None,
    known: Settings = None,
    header: Annotated[bool | None, typer.Option(help="Whether the first row holds names.")] = None,
    labels: Annotated[bool | None, typer.Option(help="Whether the first column holds labels.")] = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="The columns to take, separated by commas.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="The columns to leave out, separated by commas.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the spectrum against its law.")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Count and describe the signals in data.

    With two files, also those that the views share. --set gives what is known of the noise: mean, variance,
    w2 or w4.
    """
    from spiketheory.inference.data.data_files import read_views

    given = settings(known, noise)
    if wrong := given.keys() - {"mean", "variance", "w2", "w4", "noise"}:
        raise InputError(f"--set takes mean, variance, w2 or w4, not {min(wrong)}")
    tables = read_views([file, other] if other else [file], header, labels, _names(columns), _names(drop))

    from spiketheory.inference.detection import detect
    from spiketheory.output.detection_json import as_json

    options = {"model": model, "snr": snr, "level": level, "seed": seed, "max_rank": max_rank}
    second = tables[1] if other else None
    result = detect(tables[0], second, transform=transform, **options, **given)
    if plot:
        from spiketheory.output.plots.style import save
        from spiketheory.output.plots.tested_spectrum import plot_spectrum

        save(plot_spectrum(result), plot)
    print(as_json(result) if json else result)


def _names(options: list[str] | None) -> list[str]:
    """A name that holds a comma is quoted, as in CSV."""
    return [name for row in csv.reader(options or (), skipinitialspace=True) for name in row]
