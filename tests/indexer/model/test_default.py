from indexer.model.bundle import ModelBundle
from jobs.training import tuning
from jobs.training.train_model import INPUTS


def test_the_default_model_was_fitted_on_the_inputs_that_it_is_given():
    bundle = ModelBundle.default()
    assert bundle.settings["inputs"] == INPUTS
    assert all(len(bundle.classifier(name).centre) == len(INPUTS[name].split()) for name in ("event", "graph"))


def test_the_default_model_has_every_threshold():
    assert ModelBundle.default().thresholds.keys() >= tuning.DEFAULTS.keys()
