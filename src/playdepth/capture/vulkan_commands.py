"""Writes the repetitive part of the Vulkan layer from vk.xml, the registry beside the headers.

Vulkan has hundreds of `vkCmd` functions, and the layer must be able to repeat every one. Each gets
a struct for its arguments, a function that keeps a deep copy of them, and one that plays it.
"""

import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# These put a draw's state where the layer does not look. Games treat them as optional.
_HIDDEN_EXTENSIONS = {
    "VK_EXT_custom_resolve",
    "VK_EXT_descriptor_buffer",
    "VK_EXT_descriptor_heap",
    "VK_EXT_graphics_pipeline_library",
    "VK_EXT_shader_module_identifier",
    "VK_EXT_shader_object",
}
# Besides the arguments of commands, the layer copies these in order to change them.
_ALSO_KEPT = (
    "VkBufferCreateInfo",
    "VkRenderPassCreateInfo",
    "VkRenderPassCreateInfo2",
    "VkFramebufferCreateInfo",
)
# Lengths that the registry gives only in words. Zero is for a pointer that is to be ignored.
_LENGTHS = {
    "pImageInfo": "holds_images(a->descriptorType) * a->descriptorCount",
    "pBufferInfo": "holds_buffers(a->descriptorType) * a->descriptorCount",
    "pTexelBufferView": "holds_texels(a->descriptorType) * a->descriptorCount",
}
_TEMPLATE_LENGTH = "template_size(a->descriptorUpdateTemplate)"


@dataclass(frozen=True)
class _Field:
    """A command's parameter, or a struct's member."""

    name: str
    type: str
    declaration: str
    length: str | None
    stride: str | None

    @property
    def is_pointer(self) -> bool:
        return "*" in self.declaration


class _Registry:
    def __init__(self, path: Path) -> None:
        root = ET.parse(path).getroot()
        extensions = [
            each
            for each in root.iterfind("extensions/extension")
            if _is_vulkan(each, "supported") and not each.get("platform")
        ]
        self.extensions = [each.attrib["name"] for each in extensions]
        declared = {
            item.get("name")
            for part in [*filter(_is_vulkan, root.iterfind("feature")), *extensions]
            for requirement in filter(_is_vulkan, part.iterfind("require"))
            for item in requirement
        }
        self.commands: dict[str, ET.Element] = {}
        self.aliases: dict[str, str] = {}
        for command in filter(_is_vulkan, root.iterfind("commands/command")):
            if (name := command.get("name") or command.findtext("proto/name", "")) in declared:
                if original := command.get("alias"):
                    self.aliases[name[2:]] = original[2:]
                else:
                    self.commands[name[2:]] = command
        self.structs = {
            each.attrib["name"]: each
            for each in root.iterfind("types/type[@category='struct']")
            if each.get("name") in declared and not each.get("alias")
        }


def write_commands(registry_file: Path, folder: Path) -> None:
    """Write commands.h and commands.c, for the headers that `registry_file` describes."""
    registry = _Registry(registry_file)
    recorded = {
        name: _fields(command, "param")
        for name, command in registry.commands.items()
        if name.startswith("Cmd")
    }
    roots = [field.type for fields in recorded.values() for field in fields]
    kept = _reachable_structs(registry, [*roots, *_ALSO_KEPT])
    (folder / "commands.h").write_text("\n".join(_header(registry, recorded, kept)))
    (folder / "commands.c").write_text("\n".join(_source(registry, recorded, kept)))


def _is_vulkan(element: ET.Element, attribute: str = "api") -> bool:
    """False for what is disabled, or belongs to the safety-critical variant of the API."""
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def _fields(element: ET.Element, tag: str) -> list[_Field]:
    fields = []
    for each in filter(_is_vulkan, element.iterfind(tag)):
        name, type_ = each.findtext("name", ""), each.findtext("type", "")
        declaration, length = "".join(each.itertext()), each.get("altlen") or each.get("len")
        if tag == "param" and (array := re.search(r"\[(\d+)]", declaration)):
            declaration, length = f"const {type_} *{name}", array[1]
        fields.append(_Field(name, type_, declaration, length, each.get("stride")))
    return fields


def _reachable_structs(registry: _Registry, names: list[str]) -> dict[str, list[_Field]]:
    """The structs with pointers that `names` can lead to, through members or `pNext` chains."""
    found: dict[str, list[_Field]] = {}
    while names:
        if (name := names.pop()) in registry.structs and name not in found:
            found[name] = _fields(registry.structs[name], "member")
            names += [field.type for field in found[name]]
            names += [
                other
                for other, struct in registry.structs.items()
                if name in struct.get("structextends", "").split(",")
            ]
    return {name: fields for name, fields in found.items() if any(f.is_pointer for f in fields)}


def _header(
    registry: _Registry, recorded: dict[str, list[_Field]], kept: dict[str, list[_Field]]
) -> Iterator[str]:
    yield "struct vk {"
    yield from (f"    PFN_vk{name} {name};" for name in registry.commands)
    yield "};"
    yield from (f"#define {alias} {name}" for alias, name in registry.aliases.items())
    for name, fields in recorded.items():
        yield f"struct {name} {{ {''.join(f'{field.declaration}; ' for field in fields[1:])}}};"
    yield from (f"void keep_{name}(struct arena *arena, {name} *a);" for name in kept)


def _source(
    registry: _Registry, recorded: dict[str, list[_Field]], kept: dict[str, list[_Field]]
) -> Iterator[str]:
    yield '#include "vulkan/layer.h"'
    yield "const struct function FUNCTIONS[] = {"
    for name in [*registry.commands, *registry.aliases]:
        yield f'    {{"vk{name}", ID({name})}},'
    yield "    {0}};"
    shown = (f'"{name}", ' for name in registry.extensions if name not in _HIDDEN_EXTENSIONS)
    yield f"const char *const EXTENSIONS[] = {{{''.join(shown)}0}};"

    for name, fields in kept.items():
        yield f"void keep_{name}(struct arena *arena, {name} *a) {{"
        yield from _copies(fields, kept)
        yield "}"
    yield "void *keep_chain(struct arena *arena, const void *next) {"
    yield "    void *copy;"
    yield "    if (next) switch (*(const VkStructureType *)next) {"
    for name in kept:
        if (tag := registry.structs[name].find("member[@values]")) is not None:
            yield f"    case {tag.get('values')}:"
            yield f"        keep_{name}(arena, copy = keep(arena, next, sizeof({name})));"
            yield "        return copy;"
    yield "    default: arena->incomplete = true; }"
    yield "    return (void *)next;"
    yield "}"

    for name, fields in recorded.items():
        yield from _recorder(name, registry.commands[name].findtext("proto/type", ""), fields, kept)
    yield "void hook_commands(struct vk *hooks) {"
    yield from (f"    hooks->{name} = record_{name};" for name in recorded)
    yield "}"


def _recorder(
    name: str, result: str, fields: list[_Field], kept: dict[str, list[_Field]]
) -> Iterator[str]:
    names = [field.name for field in fields]
    yield f"static void play_{name}(const struct vk *vk, VkCommandBuffer out, const void *kept) {{"
    yield f"    const struct {name} *a = kept;"
    yield f"    vk->{name}({', a->'.join(['out', *names[1:]])});"
    yield "}"
    yield f"static {result} record_{name}({', '.join(field.declaration for field in fields)}) {{"
    yield "    struct tape *tape = tape_of(commandBuffer);"
    yield "    struct arena *arena = &tape->arena;"
    yield f"    struct {name} *a = tape_add(tape, ID({name}), play_{name}, sizeof *a);"
    yield f"    *a = (struct {name}){{{', '.join(names[1:])}}};"
    yield from _copies(fields[1:], kept)
    yield f"    return tape->vk->{name}({', '.join(names)});"
    yield "}"


def _copies(fields: list[_Field], kept: dict[str, list[_Field]]) -> Iterator[str]:
    """Statements that make the pointers of the struct `a` point into the arena."""
    for field in fields:
        place = f"a->{field.name}"
        if field.name == "pNext":
            yield f"    {place} = keep_chain(arena, {place});"
        elif not field.is_pointer:
            if field.type in kept:
                yield f"    keep_{field.type}(arena, &{place});"
        elif (count := _count(field, fields)) is None:
            yield f"    arena->incomplete |= {place} != NULL;"
        else:
            size = "1" if field.type == "void" else f"sizeof({field.type})"
            stride = f"a->{field.stride}" if field.stride else size
            yield f"    {place} = keep_array(arena, {place}, {count}, {stride}, {size});"
            if field.type in kept:
                yield f"    for (size_t i = 0; {place} && i < {count}; i++)"
                yield f"        keep_{field.type}(arena, ({field.type} *){place} + i);"


def _count(field: _Field, siblings: list[_Field]) -> str | None:
    """How many items a pointer points at, as C. None if that cannot be known."""
    names = {each.name for each in siblings}
    if field.declaration.count("*") > 1 or "->" in (field.length or ""):
        return None
    if "descriptorType" in names and field.name in _LENGTHS:
        return _LENGTHS[field.name]
    if "descriptorUpdateTemplate" in names:
        return _TEMPLATE_LENGTH
    if field.length == "null-terminated":
        return f"(a->{field.name} ? strlen(a->{field.name}) + 1 : 0)"
    if field.length:
        return re.sub(r"\w+", lambda word: "a->" * (word[0] in names) + word[0], field.length)
    return None if field.type == "void" else "1"
