"""Random models of a few thousand weights, saved as a user would save their own."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

MARKS = ["<end>", "<turn>"]
SIZES = {
    **{"vocab_size": 258, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2},
    **{"num_key_value_heads": 2, "head_dim": 8, "intermediate_size": 16, "max_position_embeddings": 64},
    **{"ffn_dim": 16, "word_embed_proj_dim": 16, "moe_intermediate_size": 8, "num_experts": 8},
    **{"bos_token_id": 256, "eos_token_id": 256, "pad_token_id": 256},
    **{"initializer_range": 0.3, "init_std": 0.3},  # large, so that a token which sees the wrong others shows it
}


def save_tiny(
    folder, architecture="llama", *, kind=transformers.AutoModelForCausalLM, template=None, merges=(), **settings
):
    """Its tokenizer has a token for each byte, and for each of `merges`, such as "a b"."""
    vocabulary = {byte: number for number, byte in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    vocabulary |= {merge.replace(" ", ""): number for number, merge in enumerate(merges, len(vocabulary))}
    bytewise = Tokenizer(models.BPE(vocabulary, [tuple(merge.split()) for merge in merges]))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    bytewise.add_special_tokens(MARKS[:1])
    bytewise.add_tokens(MARKS[1:])  # a turn mark that is not flagged as special, as some models have
    tokenizer = transformers.TokenizersBackend(tokenizer_object=bytewise, eos_token=MARKS[0], chat_template=template)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {name: size for name, size in (SIZES | settings).items() if size is not None}
    network = kind.from_config(transformers.AutoConfig.for_model(architecture, **sizes)).eval()
    network.save_pretrained(folder)
    return network, tokenizer


@torch.inference_mode()
def one_pass(network, prefix, continuation):
    """The log-probability of each token of the continuation, in the plainest way."""
    rows = network(torch.tensor([prefix + continuation])).logits[0, len(prefix) - 1 :].log_softmax(-1)
    return [float(row[token]) for row, token in zip(rows, continuation, strict=False)]


@torch.inference_mode()
def shares_after(network, tokenizer, prefix, words):
    """Each word's probability after the prefix and a space, over their total. A row never sees its own padding."""
    start, *ends = tokenizer([prefix, *(f" {word}" for word in words)], add_special_tokens=False)["input_ids"]
    longest = max(map(len, ends))
    ids = torch.tensor([start + end + [0] * (longest - len(end)) for end in ends])
    rows = network(ids).logits[:, len(start) - 1 :].double().log_softmax(-1)
    totals = torch.stack([row[range(len(end)), end].sum() for row, end in zip(rows, ends, strict=True)])
    return totals.softmax(0).numpy()
