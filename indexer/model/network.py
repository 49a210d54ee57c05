"""The torch encoder: the one module that trains, runs on a GPU and is exported for the CPU."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.constants import HF_HUB_CACHE
from huggingface_hub.errors import HfHubHTTPError
from torch import nn

from indexer.errors import CorefeedError
from indexer.model import heads

# About the spread of a token table's values, so that its adapter can learn at the pace of the heads.
_ADAPTER_SCALE = 0.03


def load_pretrained(name: str, revision: str | None, **overrides: Any) -> tuple[Any, Any]:
    """A hub encoder and its tokenizer. The hub is asked only for what this machine lacks."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def load(**source: Any) -> tuple[Any, Any]:
        # On CUDA, transformers would otherwise fetch kernels from the hub.
        body = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, use_kernels=False, **source, **overrides
        )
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
            _await_hub(hf_hub_url(name, "config.json", revision=revision))
            body, tokenizer = load(revision=revision)
    except Exception as error:  # the hub's HTTP client raises classes of its own
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise CorefeedError(
            f"Could not get the encoder {name}; its first use needs a connection to huggingface.co. ({cause})"
        ) from error
    # A few rows are zero by design, such as that for padding.
    if (~body.get_input_embeddings().weight.any(dim=1)).float().mean() > 0.01:
        raise CorefeedError(f"The encoder {name} is damaged: delete it from {HF_HUB_CACHE}, or restore its folder.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return body, tokenizer


def _await_hub(url: str) -> None:
    """One attempt where there is no network, and the library's own retries where the hub is only busy."""
    try:
        get_hf_file_metadata(url, timeout=10)
    except HfHubHTTPError:
        get_hf_file_metadata(url, timeout=10, retry_on_errors=True)


class TokenAdapter(nn.Module):
    """Learned additions to the commonest rows of the token table. What is looked up need not be computed."""

    token_ids: torch.Tensor

    def __init__(self, token_ids: torch.Tensor, rank: int, width: int) -> None:
        super().__init__()
        self.register_buffer("token_ids", token_ids.sort().values)
        self.rows = nn.Parameter(torch.zeros(len(token_ids), rank))
        self.axes = nn.Parameter(nn.init.orthogonal_(torch.empty(rank, width)))

    def forward(self, token_ids: torch.Tensor) -> torch.Tensor:
        slots = torch.searchsorted(self.token_ids, token_ids).clamp(max=len(self.rows) - 1)
        listed = self.token_ids[slots] == token_ids
        return _ADAPTER_SCALE * (nn.functional.embedding(slots, self.rows) * listed[..., None]) @ self.axes


class Network(nn.Module):
    """The first layers of a hub encoder under linear heads. The token table stays as the hub has it."""

    table: torch.Tensor

    def __init__(self, shape: dict[str, Any], width: int = heads.WIDTH) -> None:
        super().__init__()
        self.body, self.tokenizer = load_pretrained(shape["base"], shape["revision"], num_hidden_layers=shape["layers"])
        self.body.pooler = None
        self.register_buffer("table", self.body.get_input_embeddings().weight.detach(), persistent=False)
        self.adapter: TokenAdapter | None = None
        self.body.set_input_embeddings(nn.Embedding(1, self.table.shape[1]).requires_grad_(False))
        self.heads = nn.Linear(self.body.config.hidden_size + self.table.shape[1], width)

    @classmethod
    def trained(cls, shape: dict[str, Any], weights: bytes) -> "Network":
        state = safetensors.torch.load(weights)
        network = cls(shape, width=len(state["heads.bias"]))
        if "adapter.rows" in state:
            network.adapter = TokenAdapter(state["adapter.token_ids"], *state["adapter.axes"].shape)
        # Training may have narrowed the layers.
        for name, module in list(network.named_modules()):
            if isinstance(module, nn.Linear) and module.weight.shape != state[f"{name}.weight"].shape:
                network.set_submodule(name, nn.Linear(*state[f"{name}.weight"].shape[::-1]))
        network.load_state_dict(state)
        return network.eval()

    def weights(self) -> bytes:
        state = {
            name: value.half() if value.is_floating_point() else value for name, value in self.state_dict().items()
        }
        return safetensors.torch.save({name: value.cpu().contiguous() for name, value in state.items()})

    def embed(self, token_ids: torch.Tensor) -> torch.Tensor:
        token_ids = token_ids.to(self.table.device)
        rows = self.table[token_ids]
        return rows + self.adapter(token_ids) if self.adapter else rows

    def forward(self, embedded: torch.Tensor, mask: torch.Tensor, **placing: torch.Tensor) -> torch.Tensor:
        embedded = embedded.to(self.heads.weight.dtype)
        states = self.body(inputs_embeds=embedded, attention_mask=mask, **placing)[0]
        # The heads also see the bare token, which fine-tuning cannot make forget its other languages.
        bare = nn.functional.layer_norm(embedded, embedded.shape[-1:])
        return self.heads(torch.cat([states, bare], dim=-1))
