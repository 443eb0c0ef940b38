"""Each shipped version of a bundled file. Written by `./run test --rewrite`.

A copy that was installed by hand has no record of its own, and is told from an edited one by these.
"""

SHIPPED = {
    "b881897309d88a2d config.toml",
    "bfc1def81d76767d config.toml",
    "2aa8407b04fae519 presets/contracts/describer.yaml",
    "e3da82061850c7a1 presets/contracts/drafter.yaml",
    "753aaa24988eb4d5 presets/contracts/narrator.yaml",
    "2ccd08905934cd7e presets/contracts/planner.yaml",
    "072cef0f99d3c732 presets/contracts/preprocessor.yaml",
    "f2237ec537c00546 presets/contracts/recapper.yaml",
    "d60492fb6cef9dba presets/contracts/resummariser.yaml",
    "0344337abfad7938 presets/contracts/scheduler.yaml",
    "8307cfdb9129ff65 presets/contracts/suggester.yaml",
    "91c66ed926b7611b presets/contracts/summariser.yaml",
    "5516428e9d5d922e presets/default.en.json",
    "0ee5133d7c18bab1 presets/default.zh.json",
    "6daa41db2ffc421d presets/examples/fog-island.en.json",
    "f31c2ac48e3f20bb presets/examples/fog-island.zh.json",
    "c7663a016cab1906 presets/templates/description.json",
    "7a1ecb53df1ae161 presets/templates/director.json",
    "11ddfc291f6516aa presets/templates/query.json",
}
