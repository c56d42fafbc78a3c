"""Try: sr-lsp refine examples/orders.py"""


def biggest_spender(orders):
    d = {}
    for o in orders:
        if o["status"] != "cancelled":
            p = o["price"] * o["quantity"]
            d[o["customer"]] = d.get(o["customer"], 0) + p
    b = None
    for c in d:
        if b is None or d[c] > d[b]:
            b = c
    return b
