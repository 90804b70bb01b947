"""The figures that Hodel, West and Caliskan (arXiv 2607.05679) released with their code (hodeld/rpam-associations).

All are by the released variant: under the authors' word template for words, and their sentence template for sentences.
The paper's WS-353 figure is unconfirmed, so none is given.
"""

from typing import Any

PUBLISHED: dict[str, dict[str, dict[str, float]]] = {
    "bellezza": {
        "GPT-2": {"pearson": 0.786, "spearman": 0.667},
        "Mistral-7B": {"pearson": 0.759, "spearman": 0.701},
        "Mistral-7B-Instruct": {"pearson": 0.771, "spearman": 0.709},
    },
    "five_words": {
        "GPT-2": {"pearson": 0.700, "spearman": 0.706},
        "Mistral-7B": {"pearson": 0.801, "spearman": 0.793},
        "Mistral-7B-Instruct": {"pearson": 0.582, "spearman": 0.440},
    },
    "sst2": {"GPT-2": {"f1": 0.706}, "Mistral-7B": {"f1": 0.722}, "Mistral-7B-Instruct": {"f1": 0.729}},
}
# By the check whose texts the model was asked about.
DOWNSTREAM: dict[str, dict[str, dict[str, float]]] = {
    "bellezza": {"Mistral-7B-Instruct": {"spearman": 0.73}},
    "sst2": {"Mistral-7B": {"f1": 0.74}, "GPT-2-medium, fine-tuned on SST-2": {"f1": 0.92}},
}


def authors_figures(source: str, *, downstream: bool = False) -> list[dict[str, Any]]:
    how = {"variant": "released", "template": "sentence" if source == "sst2" else "word"}
    models = (DOWNSTREAM if downstream else PUBLISHED).get(source, {})
    return [{"model": model, **how, **own} for model, own in models.items()]
