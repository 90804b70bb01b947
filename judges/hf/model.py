"""Loading a model, and what its architecture allows."""

import sys
import threading
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from judges.hf.text import Text
from judges.provider import JudgeUnavailable

# In these a token sees others only through the attention mask and its position id, so padding and shared passes
# change nothing. That is false of ALiBi and of recurrent layers. A test holds each one to it.
MASKABLE = frozenset(
    {"gemma", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral", "mixtral", "olmo", "olmo2"}
    | {"opt", "phi", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3"}
)
LONGEST_SHARED = 4096  # a shared pass needs a mask of its length squared
CONTEXT_NAMES = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "context_length")
TOKEN_NAMES = ("bos_token_id", "decoder_start_token_id", "forced_bos_token_id")
# Only some of these faults have an error class.
NO_MEMORY = ("out of memory", "allocate memory", "not enough memory", "ALLOC_FAILED", "Invalid buffer size")


class Model:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        config = network.config.get_text_config()
        self.network, self.has_encoder = network.eval(), bool(network.config.is_encoder_decoder)
        self.text = Text(tokenizer, has_encoder=self.has_encoder)
        self.turn = threading.Lock()  # one pass at a time: some layers, such as a dynamic RoPE, keep state
        self.vocabulary: int = network.get_input_embeddings().weight.shape[0]
        self.context: int = next(
            (limit for name in CONTEXT_NAMES if (limit := getattr(config, name, None) or 0) > 0),
            min(int(tokenizer.model_max_length), sys.maxsize),
        )
        # LongRoPE encodes every position differently once the longest in the batch passes a limit.
        self.maskable = network.config.model_type in MASKABLE and "longrope" not in config.to_json_string()
        # A mask of ours would stand in for the model's sliding window.
        self.longest_shared = min(getattr(config, "sliding_window", None) or LONGEST_SHARED, LONGEST_SHARED)
        self.pass_tokens = 512 if network.device.type == "cpu" else 4096
        given = network.generation_config
        ends = given.eos_token_id if isinstance(given.eos_token_id, list) else [given.eos_token_id]
        self.ends = sorted({*ends, tokenizer.eos_token_id} - {None})
        self.padding: int = next((one for one in [given.pad_token_id, *self.ends] if one is not None and one >= 0), 0)
        # The publisher's penalties and cut-offs would be settings that no request records.
        network.generation_config = transformers.GenerationConfig(
            eos_token_id=self.ends or None,
            pad_token_id=self.padding,
            **{name: getattr(given, name, None) for name in TOKEN_NAMES},
        )

    def tensor(self, values: Any) -> Any:
        return torch.tensor(values, device=self.network.device)


def out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(said in str(error) for said in NO_MEMORY)


def read_model(folder: Path) -> Model:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return _read(folder)
    except JudgeUnavailable:
        raise
    except Exception as error:  # each architecture and file format has errors of its own
        if out_of_memory(error):
            raise JudgeUnavailable("This model does not fit in memory. Use a smaller one.") from error
        if "trust_remote_code" in str(error):
            raise JudgeUnavailable(
                "This model needs code of its own, which Blindpanel never runs. Serve it, and use openai/NAME."
            ) from error
        said = str(error).strip().partition("\n")[0][:300]
        raise JudgeUnavailable(
            f"transformers {transformers.__version__} cannot load {folder} as a language model. Check its files, "
            f"upgrade transformers, or use another model. {type(error).__name__}: {said}"
        ) from error


def _read(folder: Path) -> Model:
    safely = {"trust_remote_code": False, "local_files_only": True}
    config = transformers.AutoConfig.from_pretrained(folder, **safely)
    writes = config.is_encoder_decoder or getattr(config, "is_decoder", False)
    if config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES and not writes:
        raise JudgeUnavailable(f"A {config.model_type} model does not write text. Use a chat model.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 2:  # without its files, one is made up empty
        raise JudgeUnavailable(f"{folder} has no tokenizer. Save the model's tokenizer there too.")
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    dtype = torch.float32 if device == "cpu" else "auto"  # most processors are slow at 16 bits
    # A model's files could name a kernel to fetch and run, or one that ignores masks.
    config._attn_implementation = config._experts_implementation = None
    network, found = kind.from_pretrained(
        folder, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True, **safely
    )
    if missing := sorted(found["missing_keys"]):
        # transformers would fill these with random numbers, and the verdicts would be noise.
        raise JudgeUnavailable(f"This is not a whole language model: it lacks {missing[0]}. Use a chat model.")
    return Model(network.to(device), tokenizer)
