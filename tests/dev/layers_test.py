"""The check of which folder includes which."""

import unittest

from layers import core_order, fault_of

ORDER = core_order("# A comment.\nridgeline_folders(\n  base\n  codegen/cpu\n  store\n)\n")


class Layers(unittest.TestCase):
    def test_includes_that_point_down_are_allowed(self):
        for path, include in [
            ("core/store/rows.cpp", "core/base/text.h"),
            ("core/store/sqlite.cpp", "sqlite3.h"),
            ("core/codegen/cpu/emit.cpp", "llvm/IR/Module.h"),
            ("core/base/text.cpp", "queue"),
            ("widgets/live/view.cpp", "core/store/library.h"),
            ("app/gui/main.cpp", "QApplication"),
        ]:
            self.assertIsNone(fault_of(path, include, ORDER))

    def test_each_other_kind_is_named(self):
        for path, include, fault in [
            ("core/base/text.cpp", "core/store/library.h", "core/store is a higher layer than core/base"),
            ("core/base/text.cpp", "../store/library.h", "start from the project's root"),
            ("core/extra/new.cpp", "core/base/text.h", "core/extra is not listed"),
            ("core/base/text.cpp", "QString", "may include Qt"),
            ("app/cli/main.cpp", "widgets/theme.h", "may include a widget"),
            ("app/gui/main.cpp", "app/cli/output.h", "nothing outside app/cli"),
            ("core/store/rows.cpp", "llvm/IR/Module.h", "may include LLVM"),
            ("widgets/live/view.cpp", "core/store/sqlite.h", "may include SQL"),
        ]:
            self.assertIn(fault, fault_of(path, include, ORDER))


if __name__ == "__main__":
    unittest.main()
