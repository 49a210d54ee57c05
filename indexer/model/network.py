"""The torch encoder: the one module that trains, runs on a GPU and is exported for the CPU."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from torch import nn

from indexer.errors import CorefeedError
from indexer.model import heads


def load_pretrained(name: str, revision: str | None, **overrides: Any) -> tuple[Any, Any]:
    """A hub encoder and its tokenizer. The hub is asked only for what this machine lacks."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def load(**source: Any) -> tuple[Any, Any]:
        body = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, **source, **overrides)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source).backend_tokenizer
        # After a download that was cut short, transformers makes up a tokenizer that knows no word.
        if tokenizer.get_vocab_size() < body.config.vocab_size / 2:
            raise OSError("the files of its tokenizer are missing")
        return body, tokenizer

    try:
        try:
            body, tokenizer = load(revision=revision, local_files_only=True)
        except (OSError, ValueError):
            if Path(name).is_dir():
                raise
            # One attempt: the download itself would retry for half a minute where there is no network.
            get_hf_file_metadata(hf_hub_url(name, "config.json", revision=revision), timeout=10)
            body, tokenizer = load(revision=revision)
    except Exception as error:  # the hub's HTTP client raises classes of its own
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise CorefeedError(
            f"Could not get the encoder {name}; its first use needs a connection to huggingface.co. ({cause})"
        ) from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return body, tokenizer


class Network(nn.Module):
    """The first layers of a hub encoder under linear heads. The token table stays as the hub has it."""

    def __init__(self, shape: dict[str, Any], width: int = heads.WIDTH) -> None:
        super().__init__()
        self.body, self.tokenizer = load_pretrained(shape["base"], shape["revision"], num_hidden_layers=shape["layers"])
        self.body.pooler = None
        self.table = self.body.get_input_embeddings().weight.detach()
        self.body.set_input_embeddings(nn.Embedding(1, self.table.shape[1]).requires_grad_(False))
        self.heads = nn.Linear(self.body.config.hidden_size + self.table.shape[1], width)

    @classmethod
    def trained(cls, shape: dict[str, Any], weights: bytes) -> "Network":
        state = safetensors.torch.load(weights)
        network = cls(shape, width=len(state["heads.bias"]))
        # Training may have narrowed the feed-forward layers.
        for name, module in list(network.named_modules()):
            if isinstance(module, nn.Linear) and module.weight.shape != state[f"{name}.weight"].shape:
                network.set_submodule(name, nn.Linear(*state[f"{name}.weight"].shape[::-1]))
        network.load_state_dict(state)
        return network.eval()

    def weights(self) -> bytes:
        return safetensors.torch.save({name: value.half().cpu() for name, value in self.state_dict().items()})

    def embed(self, token_ids: torch.Tensor) -> torch.Tensor:
        return self.table[token_ids].to(self.heads.weight.device, torch.float16)

    def forward(self, embedded: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        embedded = embedded.to(self.heads.weight.dtype)
        states = self.body(inputs_embeds=embedded, attention_mask=mask)[0]
        # The heads also see the bare token, which fine-tuning cannot make forget its other languages.
        bare = nn.functional.layer_norm(embedded, embedded.shape[-1:])
        return self.heads(torch.cat([states, bare], dim=-1))
