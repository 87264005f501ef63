"""Made-up job listings in several layouts, each with the values that it states."""

import random

ROLES = ["Java Developer", "Data Analyst", "Site Nurse", "Test Engineer", "Buyer", "Line Cook"]
TOWNS = [
    *("Dearborn", "Ann Arbor", "Leeds", "Köln", "San Jose", "Porto", "Lyon", "Grand Rapids"),
    *("Tartu", "Graz", "New Haven", "Malmö", "Derby", "Utrecht", "Boise", "Cork", "Bergen"),
]
LAYOUTS = [
    "Reference #: {number}\tIndustry: Automotive\nJob Type: Contract\nSalary: {salary}\n"
    "Job Location: {location}\nApply by: {closes}\n\n{duties}",
    "We are hiring a {role} for our team in {location}. {duties} The job pays {salary} a year,"
    " with a bonus of up to {bonus}. Applications close on {closes}.",
    "{duties}\n\nOur head office is in {other}, but this post is based in {location}. We offer"
    " {bonus} for relocation and a base salary of {salary}. Send your CV before {closes}.",
    "Posted {posted}\nWhere: {location}\nSalary: commensurate with experience\n\n{duties}",
]
DUTIES = [
    "You will look after a supplier portal that has 12,000 users.",
    "The work includes planning, reviews and two weeks of travel.",
    "You manage a budget of $250,000 and report to the director.",
    "Three years of experience are needed. 🙂 We were founded in 1998.",
]
MONTHS = ["January", "March", "April", "June", "October"]


def job_listings(count, seed=0):
    """Records to index, and by id the values as each writes them."""
    rng, records, stated = random.Random(seed), [], {}
    for number in range(count):
        layout = LAYOUTS[number % len(LAYOUTS)]
        location, other = rng.sample(TOWNS, 2)
        closes, posted = (f"{rng.randint(1, 28)} {rng.choice(MONTHS)} 2025" for _ in range(2))
        values = {"salary": f"${rng.randint(30, 140)},000", "location": location, "closes": closes}
        role, id = rng.choice(ROLES), f"job-{seed}-{number}"
        others = {"bonus": f"${rng.randint(2, 15)},000", "other": other, "posted": posted}
        duties = " ".join(rng.sample(DUTIES, 2))
        text = layout.format(**values, **others, role=role, number=8040 + number, duties=duties)
        records.append({"id": id, "title": role, "text": text})
        stated[id] = {name: it for name, it in values.items() if f"{{{name}}}" in layout}
    return records, stated
