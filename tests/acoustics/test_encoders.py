import json
import re
from pathlib import Path

import numpy as np
import pytest

import sylkdsl
from sylkdsl.acoustics import encoders
from sylkdsl.acoustics.front_end import CURRENT
from sylkdsl.spec.processes import Encoder
from tests.helpers.speech import FROGS, SYNTHETIC

SMALL = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
WAVEFORM = SMALL | {"intermediate_size": 32, "conv_dim": [16] * 7}
WHISPER = {"d_model": 24, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 32}
KINDS = {
    "wav2vec2": ("Wav2Vec2", WAVEFORM),
    "stable": ("Wav2Vec2", WAVEFORM | {"do_stable_layer_norm": True}),
    "hubert": ("Hubert", WAVEFORM),
    "whisper": ("Whisper", WHISPER),
}


def encode(sound, encoder):
    return encoders.encode(sound, encoder, encoders.find_checkpoint(encoder.name), CURRENT)


@pytest.fixture
def untrained(peer, tmp_path):
    """A tiny encoder with random weights, in a folder."""
    torch = peer("torch")
    transformers = peer("transformers")

    def make(kind):
        family, settings = KINDS[kind]
        torch.manual_seed(0)
        config = getattr(transformers, f"{family}Config")(**settings)
        model = getattr(transformers, f"{family}Model")(config).eval()
        extractor = getattr(
            transformers, f"{family.replace('Hubert', 'Wav2Vec2')}FeatureExtractor"
        )()
        model.save_pretrained(tmp_path / kind)
        extractor.save_pretrained(tmp_path / kind)
        return str(tmp_path / kind), model.encoder if kind == "whisper" else model, extractor

    return make


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("halves", "tolerance"), [(False, 5e-3), (True, 0.08)])
def test_each_layer_is_that_of_transformers(untrained, kind, halves, tolerance, monkeypatch):
    monkeypatch.setattr("sylkdsl.acoustics.encoders.supports_bfloat16", lambda: halves)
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
    assert "vowel" in sylkdsl.load_model("model").ensembles["nuclei"].tests
    assert json.loads(sylk("evaluate", "model", SYNTHETIC, "--json").stdout)["error"]["peak"] < 0.3
    Path(folder, "model.safetensors").write_bytes(
        Path(untrained("hubert")[0], "model.safetensors").read_bytes()
    )
    assert "have changed since the model" in sylk("classify", "model", FROGS, status=1).stderr
    Path(folder).rename("moved")
    assert "no folder `wav2vec2` here" in sylk("classify", "model", FROGS, status=1).stderr
    untrained("wav2vec2")
    sylk("classify", "model", FROGS)
    assert "only 3 layers" in train(folder, 4, status=1).stderr
    Path("empty").mkdir()
    assert "can be opened" in train("empty", 1, status=1).stderr


def test_pickled_weights_are_never_loaded(untrained, peer):
    folder, model, _ = untrained("hubert")
    Path(folder, "model.safetensors").unlink()
    peer("torch").save(model.state_dict(), Path(folder, "pytorch_model.bin"))
    with pytest.raises(sylkdsl.SylkError, match="safetensors"):
        encode(np.ones(400, np.float32), Encoder(folder, 1))


def prefixed(folder, peer):
    tensors = peer("safetensors.torch")
    path = Path(folder, "model.safetensors")
    renamed = {f"module.{key}": value for key, value in tensors.load(path.read_bytes()).items()}
    tensors.save_file(renamed, path)


def truncated(folder, _peer):
    path = Path(folder, "model.safetensors")
    path.write_bytes(path.read_bytes()[:-500])


def setting(file, **changes):
    def change(folder, _peer):
        path = Path(folder, file)
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return change


@pytest.mark.parametrize(
    ("kind", "spoil", "cause"),
    [
        ("wav2vec2", prefixed, "saved under other names"),
        ("whisper", prefixed, "saved under other names"),
        ("wav2vec2", truncated, "can be opened"),
        ("hubert", setting("config.json", conv_stride=[5, 2, 2, 2, 2, 2, 4]), "stride of 40 ms"),
        ("wav2vec2", setting("config.json", hidden_size=64), "can be opened"),
        ("wav2vec2", setting("preprocessor_config.json", sampling_rate=8_000), "hears 8000 Hz"),
    ],
)
def test_an_encoder_that_would_give_wrong_values_is_refused(untrained, peer, kind, spoil, cause):
    folder = untrained(kind)[0]
    spoil(folder, peer)
    with pytest.raises(sylkdsl.SylkError, match=f"`{re.escape(folder)}`.*{cause}"):
        encode(np.ones(4_000, np.float32), Encoder(folder, 1))


def test_a_name_that_moves_on_the_hub_still_gives_the_revision_that_was_stored(
    untrained, monkeypatch
):
    commits = {name: untrained(name)[0] for name in ("wav2vec2", "hubert")}
    monkeypatch.setattr(
        encoders, "snapshot_download", lambda _, revision, **options: commits[revision or "hubert"]
    )
    trained_with = encoders.find_checkpoint(commits["wav2vec2"])._replace(revision="wav2vec2")
    newest = encoders.find_checkpoint("someone/encoder")
    assert newest.revision == "hubert"
    assert newest.sha256 != trained_with.sha256
    assert encoders.find_checkpoint("someone/encoder", trained_with) == trained_with


def test_the_cache_tells_bfloat16_apart(untrained, monkeypatch):
    encoder = Encoder(untrained("hubert")[0], 1)
    keys = set()
    for answer in (lambda: False, lambda: True):
        monkeypatch.setattr(encoders, "supports_bfloat16", answer)
        keys.add(encoders.cache_key(encoder, encoders.find_checkpoint(encoder.name)))
    assert len(keys) == 2


def test_encoding_leaves_the_libraries_settings_as_they_were(untrained, peer):
    def settings():
        logging = peer("transformers").utils.logging
        return peer("torch").get_num_threads(), logging.get_verbosity()

    folder = untrained("hubert")[0]
    peer("torch").set_num_threads(2)
    before = settings()
    encode(np.ones(400, np.float32), Encoder(folder, 1))
    assert settings() == before
