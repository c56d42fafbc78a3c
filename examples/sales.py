"""Try: sr-lsp refine --task optimization --workload 'python3 examples/sales.py'"""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Sale:
    customer: str
    day: int
    cents: int


def make_sales(count):
    chance = random.Random(0)
    return [
        Sale(f"c{chance.randrange(count // 2)}", chance.randrange(30), chance.randrange(9000))
        for _ in range(count)
    ]


def returning_customers(sales):
    seen, returning = [], []
    for sale in sales:
        if sale.customer not in seen:
            seen.append(sale.customer)
        elif sale.customer not in returning:
            returning.append(sale.customer)
    return returning


def takings(sales):
    return sum(sale.cents for sale in sales) / 100


def main():
    sales = make_sales(45_000)
    for start in range(0, 30, 3):
        period = [sale for sale in sales if start <= sale.day < start + 3]
        came_back = len(returning_customers(period))
        print(f"From day {start}: {takings(period):,.2f}, and {came_back} came back")


if __name__ == "__main__":
    main()
