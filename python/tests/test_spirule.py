"""The installed wheel, as a user meets it. Run it with the Python that the wheel is installed in."""

import array
import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import spirule

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
VALID, INVALID = EXAMPLES / "scale.spvasm", EXAMPLES / "matrix-times-double.spvasm"
BROKEN_RULE = "SPIRV-OpMatrixTimesScalar-03"


def stage(model, storage, scalar):
    mode = "OpExecutionMode %main OriginUpperLeft" if model == "Fragment" else ""
    use = "%x = OpLoad %t %v" if storage == "Input" else "OpStore %v %zero"
    return f"""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" %v
        {mode}
        OpDecorate %v Location 0
        OpDecorate %v Flat
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %t = {scalar}
        %zero = OpConstantNull %t
        %p = OpTypePointer {storage} %t
        %v = OpVariable %p {storage}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        {use}
        OpReturn
        OpFunctionEnd"""


def run(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


class Wheel(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        os.environ["SPIRULE_DB"] = str(self.folder / "absent.db")

    def test_a_report_has_the_fields_of_the_commands_json(self):
        report = spirule.validate(INVALID, target_env="vulkan1.3")
        command = run(spirule.command_path(), "validate", "--format=json", "--target-env=vulkan1.3", INVALID)
        self.assertEqual(json.loads(report.json), json.loads(command.stdout)["modules"][0])
        (diagnostic,) = report.diagnostics
        self.assertEqual((diagnostic.rule, diagnostic.severity), (BROKEN_RULE, "error"))
        self.assertEqual(diagnostic.instruction.opcode, "OpMatrixTimesScalar")
        self.assertEqual(diagnostic.notes[0].instruction.opcode, "OpConstant")
        self.assertEqual(diagnostic.citation.document, "SPIRV")
        self.assertFalse(report.valid or report)
        self.assertIn(f"error[{BROKEN_RULE}]", str(report))

    def test_a_module_may_be_given_in_any_form(self):
        binary = spirule.assemble(VALID.read_text(), "vulkan1.3")
        words = array.array("I", binary)
        for module in (binary, bytearray(binary), memoryview(binary), words, list(words), VALID.read_text(), VALID):
            self.assertTrue(spirule.validate(module, "vulkan1.3").valid, type(module))
        self.assertFalse(spirule.validate(b"").valid)

    def test_assembly_goes_both_ways(self):
        binary = spirule.assemble(VALID.read_text())
        self.assertEqual(spirule.assemble(spirule.disassemble(binary, raw_id=True)), binary)
        self.assertRaisesRegex(ValueError, "line 1", spirule.assemble, "OpNonsense")
        self.assertRaises(ValueError, spirule.disassemble, b"junk")

    def test_options_are_the_commands_flags(self):
        self.assertTrue(spirule.validate(INVALID, allow=[BROKEN_RULE], strict=False, as_of=None).valid)
        self.assertFalse(spirule.validate(INVALID, "vulkan1.3", allow=BROKEN_RULE, assume={"shaderFloat64": False}))
        self.assertRaisesRegex(ValueError, "strict", spirule.validate, VALID, strcit=True)
        self.assertRaisesRegex(ValueError, "vulkan1.3", spirule.validate, VALID, "vulkan13")

    def test_house_rules_are_read_as_powershell_saves_them(self):
        rules = self.folder / "house.rules"
        rules.write_text('rule ACME-NoFloats\n  about "None."\n  on OpTypeFloat\n  require false\n', encoding="utf-16")
        self.assertEqual([it.rule for it in spirule.validate(VALID, rules=rules).diagnostics], ["ACME-NoFloats"])

    def test_a_profile_is_a_name_or_a_file(self):
        self.assertIn("VP_KHR_roadmap_2022", spirule.profiles())
        self.assertTrue(spirule.validate(VALID, profile="VP_KHR_roadmap_2022").valid)
        fit = spirule.validate(INVALID, allow=BROKEN_RULE, profile=EXAMPLES / "project/profile.json")
        self.assertIn("shaderFloat64", str(fit))
        fits = spirule.validate(INVALID, allow=BROKEN_RULE, profile=["android-2022", "desktop-2024"]).profiles
        self.assertEqual([len(it.reasons) == 0 for it in fits], [it.fits for it in fits])
        self.assertFalse(fits[0].fits)

    def test_the_stages_of_a_pipeline_are_matched(self):
        vertex = stage("Vertex", "Output", "OpTypeFloat 32")
        for scalar, fits in (("OpTypeFloat 32", True), ("OpTypeInt 32 0", False)):
            stages = {"a.vert": vertex, "a.frag": stage("Fragment", "Input", scalar)}
            reports = spirule.validate_pipeline(stages, "vulkan1.3")
            self.assertEqual(([it.name for it in reports], all(reports)), (list(stages), fits))
        self.assertRaisesRegex(ValueError, "Vulkan", spirule.validate_pipeline, [vertex])

    def test_a_rule_is_looked_up(self):
        rule = spirule.rule(BROKEN_RULE)
        self.assertEqual((rule.id, rule.section), (BROKEN_RULE, "OpMatrixTimesScalar"))
        self.assertIn("Scalar", rule.check)
        self.assertRaises(LookupError, spirule.rule, "--no-such-rule")

    def test_other_threads_run_during_validation(self):
        # With so long an interval, the interpreter switches threads only where a call lets go of it.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        validator, binary, events = spirule.Validator("vulkan1.3"), spirule.assemble(VALID.read_text()), []

        def work():
            for _ in range(100_000):
                if events:
                    return
                validator.validate(binary)
            events.append("the worker finished")

        worker = threading.Thread(target=work)
        worker.start()
        events.append("the main thread ran")
        worker.join()
        self.assertEqual(events, ["the main thread ran"])

    def test_the_second_name_is_ready_and_not_on_path(self):
        binary = self.folder / "a.spv"
        binary.write_bytes(spirule.assemble(INVALID.read_text()))
        self.assertEqual(run(spirule.spirv_val_path(), binary).returncode, 1)
        self.assertFalse(list(spirule.command_path().parent.glob("spirv-val*")))
        self.assertIn(spirule.__version__, run(sys.executable, "-m", "spirule", "--version").stdout)


if __name__ == "__main__":
    unittest.main()
