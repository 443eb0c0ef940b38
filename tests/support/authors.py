"""Alter a preset file at random, as its author would for a new version."""

import copy

from maibot_scene.tavern.preset import BUILT_IN, prompt_fields

from .presets import prompt


def next_version(raw, rng):
    """The new file, and each old identifier's new one: None if the entry was removed."""
    raw = copy.deepcopy(raw)
    fields = prompt_fields(raw)
    prompts, listed = fields["prompts"], fields.get("prompt_order") or []
    orders = [each["order"] for each in listed if "order" in each] or [listed]
    fates = {each["identifier"]: each["identifier"] for each in prompts}
    own = [each for each in prompts if each["identifier"] not in BUILT_IN]
    for number, each in enumerate(own):
        key = each["identifier"]
        places = [(order, at) for order in orders for at in order if at["identifier"] == key]
        if rng.random() < 0.1:
            fates[key] = None
            prompts.remove(each)
            for order, place in places:
                order.remove(place)
            continue
        if rng.random() < 0.2:
            each["name"] = f"{each.get('name')}·改"
        if rng.random() < 0.2:
            each["content"] = f"{each.get('content', '')}\n补充第{number}条。"
        if rng.random() < 0.25:
            each["identifier"] = fates[key] = f"renewed-{number}"
        flips, moves = rng.random() < 0.1, rng.random() < 0.1
        for order, place in places:
            place.update(identifier=fates[key], enabled=bool(place.get("enabled")) != flips)
            if moves:
                order.remove(place)
                order.insert(rng.randrange(len(order) + 1), place)
    for number in range(rng.randint(1, 3)):
        prompts.append(prompt(f"fresh-{number}", f"新写的第{number}条。", name=f"新条目{number}"))
        for order in orders:
            place = {"identifier": f"fresh-{number}", "enabled": rng.random() < 0.5}
            order.insert(rng.randrange(len(order) + 1), place)
    return raw, fates
