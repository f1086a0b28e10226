# RUN: %python %s %t
"""Real architectures import, lose every composite op, and keep their numbers."""

import sys
import traceback
import warnings

import interpret
import zoo
from composite import composite_ops

warnings.simplefilter("ignore")
failed = []
for name in zoo.MODELS:
    model, answers = zoo.export(name, sys.argv[1])
    try:
        assert composite_ops(interpret.load(model)), "nothing to decompose"
        module = interpret.load(model, "--decompose-aten")
        assert not composite_ops(module), composite_ops(module)
        interpret.check(module, answers)
    except Exception:
        print(name, traceback.format_exc())
        failed.append(name)
    model.unlink()
assert not failed, failed
