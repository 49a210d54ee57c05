"""The `train` command."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.errors import UsageError
from jobs.cli.common import Device
from jobs.cli.output import print_record
from jobs.cli.terminal import say


def train(
    out: Annotated[Path, typer.Option(help="The folder to write, for use with --model.")],
    corpora: Annotated[list[Path] | None, typer.Argument(help="Your own labelled corpora.")] = None,
    recipe: Annotated[
        Path | None, typer.Option(help="A folder of the public corpora: train on what the default model learned from.")
    ] = None,
    news: Annotated[
        Path | None, typer.Option(help="The folder of the news that labelled streams name, the bundled labels too.")
    ] = None,
    streams: Annotated[
        Path | None,
        typer.Option(help="With --recipe: a folder of further labelled streams, to learn from and tune on."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", help="Adapt this model, `default` or a folder, to your corpora. It takes minutes."),
    ] = None,
    stories: Annotated[bool, typer.Option(help="Also learn from the bundled model-labelled stories.")] = True,
    encoder: Annotated[str | None, typer.Option(help="A hub name or folder. Default: multilingual MiniLM.")] = None,
    layers: Annotated[int | None, typer.Option(min=1, help="How many of its layers to keep. Default: 3.")] = None,
    width: Annotated[int | None, typer.Option(min=16, help="Feed-forward units to keep a layer. Default: 512.")] = None,
    attention_heads: Annotated[int | None, typer.Option(min=1, help="Heads to keep a layer. Default: 8.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: 7.")] = None,
    cross_encoder_pairs: Annotated[
        int | None, typer.Option(min=0, help="Pairs that train the model behind --accurate; 0 leaves it out.")
    ] = None,
    system: Annotated[str | None, typer.Option(help="Train one of the papers' systems instead.")] = None,
    device: Device = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the model that is in the folder.")] = False,
) -> None:
    """Fit a model on labelled corpora. Run it again after an interruption, and it goes on where it was."""
    if not corpora and (system or not recipe):
        raise UsageError("Name a labelled corpus, or give --recipe FOLDER to rebuild the default model.")
    shaping = (recipe, streams, encoder, layers, width, attention_heads, epochs, cross_encoder_pairs, system)
    if start_from and any(option is not None for option in shaping):
        raise UsageError("--from keeps the model's encoder, so it takes only corpora, --news and --device.")
    if streams and not (recipe and news):
        raise UsageError("--streams is a part of the default model's recipe, and needs --recipe and --news.")
    if (out / "model.json").exists() and not force:
        raise UsageError(f"{out} already holds a model. Choose another folder, or replace it with --force.")
    from indexer.model.devices import local_device

    log = logging.getLogger("jobs")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    if system:
        from jobs.research.systems import train_system

        print_record(
            train_system(system, corpora or [], out, encoder, epochs, device or "auto", layers=layers), "table"
        )
        return

    from indexer.model.bundle import ModelBundle
    from jobs.training import recipe as recipes
    from jobs.training.train_model import Plan, adapt_model, train_model

    chosen: dict[str, Any] = {
        "encoder": encoder,
        "layers": layers,
        "width": width,
        "attention_heads": attention_heads,
        "epochs": epochs,
        "cross_encoder_pairs": cross_encoder_pairs,
    }
    plan = Plan(
        device=local_device(device or "auto"), **{name: value for name, value in chosen.items() if value is not None}
    )
    own = recipes.own_sources(corpora or [], news, teach_encoder=not start_from)
    if start_from:
        start = ModelBundle.default() if start_from == "default" else ModelBundle.from_folder(start_from)
        bundle = adapt_model(start, own, recipes.unseen_stories(), out, plan.device)
    else:
        sources = recipes.public_sources(recipe) if recipe else []
        sources += recipes.news_sources(news, streams) if recipe and news else []
        of_stories = recipes.sources_of_stories(recipe, news, bundled=stories) if recipe and news else []
        bundle = train_model(sources + own + (recipes.bundled_sources() if stories else []), of_stories, plan, out)
    say(f"Wrote {out} ({sum(map(len, bundle.files.values())) / 1e6:.1f} MB). Use it with --model {out}.")
