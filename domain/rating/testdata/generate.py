"""Writes openskill.json: python generate.py > openskill.json, with `pip install openskill==6.2.0`."""

import json
import random

from openskill.models import PlackettLuce

random.seed(1)
model, cases = PlackettLuce(), []
for count, size in [(2, 1), (2, 2), (2, 5), (3, 1), (4, 3), (8, 1), (16, 1)]:
    for kind in ["newcomers", "veterans", "uneven", "draws"]:
        teams = [
            [
                model.rating() if kind == "newcomers" else model.rating(round(random.uniform(5, 45), 3), round(random.uniform(1, 8), 3))
                for _ in range(random.randint(1, size) if kind == "uneven" else size)
            ]
            for _ in range(count)
        ]
        places = random.sample(range(1, count + 1), count)
        if kind == "draws":
            places = [(place + 1) // 2 for place in places]
        skills = lambda teams: [[{"mu": p.mu, "sigma": p.sigma} for p in team] for team in teams]
        before = skills(teams)
        cases.append(json.dumps({"places": places, "before": before, "after": skills(model.rate(teams, ranks=places))}))
print("[\n" + ",\n".join(cases) + "\n]")
