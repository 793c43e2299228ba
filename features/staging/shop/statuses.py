"""Which statuses are no purchase: in lower case, with spaces for `_` and `-`, and without WooCommerce's `wc-`."""

from collections.abc import Collection, Sequence

from features.staging.shop.layouts import LAYOUTS, recognise


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split("|"))


_REVERSED_ANYWHERE = _words("""
    cancelled | canceled | order cancelled | order canceled | cancelled by customer | cancelled by buyer |
    cancelled by seller | cancelled by admin | canceled by admin | canceled by customer | cancel |
    refund | refunded | fully refunded | order refunded | returned | voided | void | trash | deleted |
    reversed | chargeback | charged back | shipped   returned to seller | shipped   rejected by buyer |
    storniert | abgebrochen | erstattet | rückerstattet | zurückerstattet | retourniert |
    annulé | annulée | remboursé | remboursée | cancelado | cancelada | anulado | anulada | reembolsado | reembolsada |
    devuelto | devolvido | estornado | annullato | rimborsato | geannuleerd | terugbetaald | dibatalkan | batal |
    отменен | отменён | キャンセル | 已取消 | 已退款 | 退款成功 | 已退货 | 已关闭 | 交易关闭 |
    付款以后用户退款成功，交易自动关闭 | 付款以前，卖家或买家主动关闭交易
""")  # noqa: RUF001
# The order may have been paid for, and was then undone. Such a version of it is later than a paid one.
REVERSED = (*_REVERSED_ANYWHERE, *(word for layout in LAYOUTS.values() for word in layout.reversed))
# It may yet be paid for.
UNPAID = _words("""
    failed | failure | payment failed | payment declined |
    payment error | declined | denied | rejected | expired | unpaid | not paid | incomplete |
    abandoned | draft | checkout draft | auto draft | quotation | quotation sent | pending payment | payment pending |
    awaiting payment | awaiting check payment | awaiting bank wire payment |
    requires payment method | wc pending | fraud | suspected fraud |
    fehlgeschlagen | zahlung ausstehend | unbezahlt | entwurf | échoué | échouée | attente paiement |
    en attente de paiement | erreur de paiement | brouillon | fallido | pendiente de pago | rechazado | borrador |
    malsucedido | falhou | pagamento pendente | aguardando pagamento | recusado | fallito | in attesa di pagamento |
    mislukt | 待付款 | 未付款 | 待支付 | 未支付 | 支付失败 | 等待买家付款
""")
# Any other status counts as well, but `init` points it out.
_PURCHASES = _words("""
    paid | partially paid | partially refunded | partial refund | authorized | captured | succeeded | success |
    successful | approved | confirmed | complete | completed | done | closed | processing | on hold | fulfilled |
    unfulfilled | shipped | partially shipped | dispatched | in transit | delivered | invoiced | payment accepted |
    awaiting fulfillment | awaiting shipment |
    bezahlt | abgeschlossen | versendet | in bearbeitung | payé | payée | terminée | livré | livrée | en cours |
    pagado | completado | entregado | enviado | procesando | pago | concluído | entregue |
    交易成功 | 已完成 | 已付款 | 已发货
""")


def no_purchase(header: Sequence[str]) -> tuple[str, ...]:
    """The default of `exclude_statuses`, for a file with this header."""
    layout = recognise(tuple(header))
    return (*_REVERSED_ANYWHERE, *UNPAID, *((*layout.reversed, *layout.unpaid) if layout else ()))


def purchases(header: Sequence[str]) -> tuple[str, ...]:
    """The statuses that we know to be purchases in a file with this header."""
    layout = recognise(tuple(header))
    return (*_PURCHASES, *(layout.purchases if layout else ()))


def plain(status: str) -> str:
    return status.lower().replace("_", " ").replace("-", " ")


def is_among(status: str, words: Collection[str]) -> bool:
    return plain(status) in words or plain(status).removeprefix("wc ") in words
