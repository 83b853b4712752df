"""The check of which folder includes which."""

import unittest

from layers import core_order, fault_of

FOLDERS = "  base\n  compiler/codegen/llvm\n  library/store\n  library/importers\n"
ORDER = core_order(f"# A comment.\nridgeline_folders(\n{FOLDERS})\n")


class Layers(unittest.TestCase):
    def test_includes_that_point_down_are_allowed(self):
        for path, include in [
            ("core/library/store/rows.cpp", "core/base/text.h"),
            ("core/library/store/sqlite/sqlite.cpp", "sqlite3.h"),
            ("core/compiler/codegen/llvm/emit.cpp", "llvm/IR/Module.h"),
            ("core/base/text.cpp", "queue"),
            ("widgets/live/view.cpp", "core/library/store/library.h"),
            ("app/gui/main.cpp", "QApplication"),
        ]:
            self.assertIsNone(fault_of(path, include, ORDER))

    def test_each_other_kind_is_named(self):
        for path, include, fault in [
            (
                "core/base/text.cpp",
                "core/library/store/library.h",
                "core/library/store is a higher layer than core/base",
            ),
            ("core/base/text.cpp", "../store/library.h", "start from the project's root"),
            ("core/library/store/rows.cpp", "core/library/importers/t4/t4.h", "importers is a higher layer"),
            ("core/library/new/new.cpp", "core/base/text.h", "core/library/new is not listed"),
            ("core/extra/new.cpp", "core/base/text.h", "core/extra is not listed"),
            ("core/base/text.cpp", "QString", "may include Qt"),
            ("app/cli/main.cpp", "widgets/theme.h", "may include a widget"),
            ("app/gui/main.cpp", "app/cli/output.h", "nothing outside app/cli"),
            ("core/library/store/rows.cpp", "llvm/IR/Module.h", "may include LLVM"),
            ("widgets/live/view.cpp", "core/library/store/sqlite/sqlite.h", "may include SQL"),
        ]:
            self.assertIn(fault, fault_of(path, include, ORDER))


if __name__ == "__main__":
    unittest.main()
