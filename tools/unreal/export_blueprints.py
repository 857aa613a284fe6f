"""Exports the Blueprints that are selected in Unreal's Content Browser, for `bpvm import`.

UNTRIED: this has not been run in Unreal's editor. Run it with Tools > Execute Python Script.

For each Blueprint it writes NAME.t3d and NAME.t3d.values into the project's Saved/bpvm folder.
The second holds what an export leaves out: defaults, components, timelines and data tables.
"""

from __future__ import annotations

import codecs
import csv
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import unreal  # type: ignore[import-not-found]  # Only the editor has this module.


def main() -> None:
    folder = Path(unreal.Paths.project_saved_dir()).resolve() / "bpvm"
    folder.mkdir(parents=True, exist_ok=True)
    selected = unreal.EditorUtilityLibrary.get_selected_assets()
    blueprints = [asset for asset in selected if isinstance(asset, unreal.Blueprint)]
    if not blueprints:
        unreal.log_error("Select some Blueprints in the Content Browser first.")
    for blueprint in blueprints:
        name = blueprint.get_name()
        parts = [t3d(part) for part in class_parts(blueprint)]
        parts += [table_rows(table) for table in data_tables(blueprint)]
        values = block("BlueprintValues", name, parts)
        (folder / f"{name}.t3d").write_text(t3d(blueprint), encoding="utf-8")
        (folder / f"{name}.t3d.values").write_text(values, encoding="utf-8")
        unreal.log(f"Exported {name} to {folder}")


def class_parts(blueprint: unreal.Blueprint) -> Iterator[unreal.Object]:
    """The class's default object, and its component templates, timelines and curves."""
    generated = unreal.load_object(None, f"{blueprint.get_path_name()}_C")
    if generated is None:
        return
    yield unreal.get_default_object(generated)
    for part in unreal.ObjectIterator():
        is_template = part.get_name().endswith(("_GEN_VARIABLE", "_Template"))
        if (is_template or isinstance(part, unreal.CurveBase)) and part.get_outer() == generated:
            yield part


def data_tables(blueprint: unreal.Blueprint) -> Iterator[unreal.DataTable]:
    """The data tables that the Blueprint refers to."""
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    options = unreal.AssetRegistryDependencyOptions(include_hard_package_references=True)
    for package in registry.get_dependencies(blueprint.get_outermost().get_name(), options) or []:
        for data in registry.get_assets_by_package_name(package):
            asset = data.get_asset()
            if isinstance(asset, unreal.DataTable):
                yield asset


def table_rows(table: unreal.DataTable) -> str:
    text = unreal.DataTableFunctionLibrary.export_data_table_to_csv_string(table)
    header, *rows = [row for row in csv.reader(io.StringIO(text)) if row]
    lines = []
    for name, *cells in rows:
        pairs = (f"{quoted(header[at])}={quoted(cell)}" for at, cell in enumerate(cells, start=1))
        lines.append(f"Row=(RowName={quoted(name)},Cells=({','.join(pairs)}))")
    return block("DataTable", table.get_name(), lines)


def t3d(source: unreal.Object) -> str:
    """An object as Unreal's own exporter writes it, which also reaches what Python cannot."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "object.t3d"
        task = unreal.AssetExportTask()
        task.object = source
        task.exporter = unreal.ObjectExporterT3D()
        task.filename = str(path)
        task.automated = True
        task.prompt = False
        if not unreal.Exporter.run_asset_export_task(task):
            raise RuntimeError(f"Unreal could not export {source.get_path_name()}")
        data = path.read_bytes()
    encoding = "utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig"
    return data.decode(encoding).replace("\r\n", "\n")


def block(kind: str, name: str, lines: list[str]) -> str:
    return "\n".join([f"Begin Object Class={kind} Name={quoted(name)}", *lines, "End Object\n"])


def quoted(text: str) -> str:
    for plain, escaped in [("\\", "\\\\"), ('"', '\\"'), ("\r", "\\r"), ("\n", "\\n")]:
        text = text.replace(plain, escaped)
    return f'"{text}"'


if __name__ == "__main__":
    main()
