"""Try: sr-lsp refine examples/invoices.py --task optimization"""


def unpaid(invoices: list[int], payments: list[int]) -> list[int]:
    waiting = []
    for invoice in invoices:
        if invoice not in payments:
            waiting.append(invoice)
    return waiting
