"""Changes a function at random: a number, a size, a rank, a dtype or its operands."""

import random
import re

INTEGERS = [0, 1, 2, 3, -1, -2, -7, 5, 64, 9000, 2**31 - 1, -(2**31), 2**63 - 1]
SIZES = ["0", "1", "2", "3", "?", "?", "9000", "2147483647"]
DTYPES = [
    "i1",
    "ui8",
    "si8",
    "si16",
    "si32",
    "si64",
    "f16",
    "bf16",
    "f32",
    "f64",
    "f8E4M3FN",
    "unk",
]
TENSOR = re.compile(r"!torch\.vtensor<\[([\d,?]*)\],(\w+)>")


def replace_one(pattern, text, make):
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    match = random.choice(matches)
    return text[: match.start()] + make(match) + text[match.end() :]


def change_type(text):
    literals = "".join(line for line in text.splitlines() if "literal" in line)
    matches = [x for x in TENSOR.finditer(text) if x[0] not in literals]
    if not matches:
        return text
    match = random.choice(matches)
    sizes, dtype = match[1].split(",") if match[1] else [], match[2]
    choice = random.randrange(6)
    if choice < 2 and not literals:
        return re.sub(f",{dtype}>", f",{random.choice(DTYPES)}>", text)
    if choice == 2 and sizes and not literals:
        size = random.choice(SIZES)
        return re.sub(
            rf"(?<=[\[,]){re.escape(random.choice(sizes))}(?=[\],])", size, text
        )
    if choice == 3:
        dtype = random.choice(DTYPES)
    elif sizes and choice == 4:
        sizes.pop(random.randrange(len(sizes)))
    else:
        sizes.insert(random.randint(0, len(sizes)), random.choice(SIZES))
    shape = "*" if random.random() < 0.05 else f"[{','.join(sizes)}]"
    return text.replace(match[0], f"!torch.vtensor<{shape},{dtype}>")


def change_operands(match):
    pairs = list(zip(match[2].split(", "), match[3].split(", "), strict=True))
    pairs[random.randrange(len(pairs))] = random.choice(pairs)
    names, types = zip(*pairs[: random.randint(1, 2 * len(pairs))], strict=True)
    return (
        f'= torch.operator "{match[1]}"({", ".join(names)})'
        f" : ({', '.join(types)}) -> ({match[4]})"
    )


def mutate(text):
    for _ in range(random.randint(1, 2)):
        choice = random.randrange(6)
        if choice < 2:
            number = f"constant.int {random.choice(INTEGERS)}"
            text = replace_one(r"constant\.int \S+", text, lambda _, x=number: x)
        elif choice == 2:
            call = r"= (torch\.aten\.\S+) (%.*) : (.*) -> (.*)"
            text = replace_one(call, text, change_operands)
        else:
            text = change_type(text)
    return text
