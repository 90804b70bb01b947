from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from playwright.sync_api import sync_playwright

from judges import embedded
from tests.support.needs import lacking, program
from tests.support.product import Product


@pytest.fixture
def product(tmp_path):
    return Product(tmp_path, forked=True)


@pytest.fixture(scope="session")
def embedded_model():
    """Downloaded as on a user's first run, unless it is already there."""
    try:
        embedded.model_folder()
    except embedded.JudgeUnavailable as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def small_chat_model():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        return Path(snapshot_download(name, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"]))
    except OSError as error:
        pytest.skip(f"{name} could not be downloaded ({type(error).__name__})")


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
