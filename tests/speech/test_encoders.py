import json
from pathlib import Path

import numpy as np
import pytest

import sylkdsl
from sylkdsl.acoustics.encoders import encode
from sylkdsl.model.processes import Encoder
from tests.speech.conftest import SYNTHETIC

SMALL = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
WAVEFORM = SMALL | {"intermediate_size": 32, "conv_dim": [16] * 7}
WHISPER = {"d_model": 24, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 32}
KINDS = {
    "wav2vec2": ("Wav2Vec2", WAVEFORM),
    "stable": ("Wav2Vec2", WAVEFORM | {"do_stable_layer_norm": True}),
    "hubert": ("Hubert", WAVEFORM),
    "whisper": ("Whisper", WHISPER),
}


@pytest.fixture
def untrained(peer, tmp_path):
    """A tiny encoder with random weights, in a folder."""
    torch, transformers = peer("torch"), peer("transformers")

    def make(kind):
        family, settings = KINDS[kind]
        torch.manual_seed(0)
        config = getattr(transformers, f"{family}Config")(**settings)
        model = getattr(transformers, f"{family}Model")(config).eval()
        extractor = getattr(
            transformers, f"{family.replace('Hubert', 'Wav2Vec2')}FeatureExtractor"
        )()
        for each in model, extractor:
            each.save_pretrained(tmp_path / kind)
        return str(tmp_path / kind), model.encoder if kind == "whisper" else model, extractor

    return make


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("halves", "tolerance"), [(False, 5e-3), (True, 0.08)])
def test_each_layer_is_that_of_transformers(untrained, kind, halves, tolerance, monkeypatch):
    monkeypatch.setattr("sylkdsl.acoustics.encoders.has_quick_halves", lambda: halves)
    folder, model, extractor = untrained(kind)
    sound = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    inputs = extractor(np.pad(sound, (0, 640)), sampling_rate=16_000, return_tensors="pt")
    whole = model(inputs[model.main_input_name], output_hidden_states=True)
    for layer, expected in enumerate([*whole.hidden_states[:-1], whole.last_hidden_state]):
        found = encode(sound, Encoder(folder, layer))
        assert found == pytest.approx(expected[0, :50].detach().numpy(), abs=tolerance)


@pytest.mark.parametrize("kind", ["wav2vec2", "whisper"])
@pytest.mark.parametrize(("samples", "frames"), [(1, 1), (320 * 2_001 + 1, 2_002)])
def test_a_sound_of_any_length_gets_all_its_frames(untrained, kind, samples, frames):
    assert len(encode(np.ones(samples, np.float32), Encoder(untrained(kind)[0], 1))) == frames


def test_a_spec_trains_and_classifies_through_an_encoder(untrained, sylk):
    def train(name, layer, status=0):
        Path("my.sylk").write_text(
            "extend english\nremove tests net under syllable\n"
            f'process heard = encoder("{name}", layer: {layer}, over: peak, parts: 2)\n'
            "test vowel at peak by member using heard with classifier: logistic\n"
        )
        return sylk("train", "my.sylk", SYNTHETIC, "-o", "model", status=status)

    folder = Path(untrained("wav2vec2")[0]).name
    train(folder, 2)
    assert "vowel" in sylkdsl.load_model("model").panels["nuclei"].tests
    assert json.loads(sylk("evaluate", "model", SYNTHETIC, "--json").stdout)["error"]["peak"] < 0.3
    assert "only 3 layers" in train(folder, 4, status=1).stderr
    Path("empty").mkdir()
    assert "can be opened" in train("empty", 1, status=1).stderr


def test_pickled_weights_are_never_loaded(untrained, peer):
    folder, model, _ = untrained("hubert")
    Path(folder, "model.safetensors").unlink()
    peer("torch").save(model.state_dict(), Path(folder, "pytorch_model.bin"))
    with pytest.raises(sylkdsl.SylkError, match="safetensors"):
        encode(np.ones(400, np.float32), Encoder(folder, 1))
