"""Approvals, bonuses and payment lists. Amounts are in cents or pence. Only the lists hold platform ids."""

from django.http import FileResponse

from annotation.models import Role
from annotation.rest.base import StudyView, operation
from annotation.rest.payment_shapes import (
    Account,
    ApprovalListRequest,
    Approvals,
    Approvees,
    Batch,
    BatchDetail,
    Cancellation,
    ListRequest,
    NewBatches,
    Payees,
    PaymentConfirmation,
    PreparedBatches,
)
from annotation.rest.shapes import Page, PageQuery
from annotation.services import approving, batches, bonuses, payment_lists
from annotation.services.payroll import pay_of

LISTS = {"text/plain": None, "text/csv": None}


class Accounts(StudyView):
    @operation("list_accounts", Role.OWNER)
    def get(self, query: PageQuery) -> Page[Account]:
        """List what each rater is owed, and whether they would be approved."""
        return self.page(approving.approvals(self.study), query, lambda rows: map(self._account, rows))

    def _account(self, row: approving.Approval) -> Account:
        person, rater = row.person, row.person.rater
        return Account(
            rater=rater.name,
            judgments=rater.judgments,
            excluded=rater.excluded_at is not None,
            withdrew=person.withdrew,
            platform_status=rater.platform_status,
            approvable=not row.left_out,
            not_approvable_because=row.left_out,
            currency=pay_of(self.study).currency,
            owed_cents=person.owed,
            held_cents=person.held,
            paid_cents=person.paid,
        )


class Approve(StudyView):
    @operation("approve", Role.OWNER)
    def post(self, body: Approvees) -> Approvals:
        """Approve on Prolific those of these raters who did work and are awaiting review.

        This pays their base, and cannot be undone. Exclusion makes no difference.
        """
        return Approvals.model_validate(approving.approve(self.study, body.raters, by=self.user))


class ApprovalList(StudyView):
    @operation("download_approval_list", Role.OWNER, files=LISTS)
    def post(self, body: ApprovalListRequest) -> FileResponse:
        """Download the platform ids of those to approve by hand."""
        return payment_lists.approval_list(
            self.study, body.raters, form=body.form, group=body.group, export=body.export, by=self.user
        ).response()


class Prepare(StudyView):
    @operation("prepare_bonuses", Role.OWNER, status=201)
    def post(self, body: Payees) -> PreparedBatches:
        """Put the bonuses that are owed into batches, and get Prolific's price. Nothing is paid."""
        return PreparedBatches.model_validate(bonuses.prepare(self.study, body.raters, by=self.user))


class IssueLists(StudyView):
    @operation("issue_payment_lists", Role.OWNER, status=201)
    def post(self, body: Payees) -> NewBatches:
        """Put what is owed into batches to pay by hand."""
        opened = payment_lists.issue_lists(self.study, body.raters, by=self.user)
        return NewBatches(batches=[Batch.model_validate(one) for one in opened])


class Batches(StudyView):
    @operation("list_batches", Role.OWNER)
    def get(self, query: PageQuery) -> Page[Batch]:
        """List the batches of payments, newest first."""
        return self.page(batches.batches_of(self.study), query, lambda rows: map(Batch.model_validate, rows))


class _BatchView(StudyView):
    def detail(self, id: int) -> BatchDetail:
        batch = batches.batch_of(self.study, id)
        own = batch.bonuses.order_by("rater").values_list("rater__name", "cents", "base_cents")
        return BatchDetail(
            **dict(Batch.model_validate(batch)), raters={name: cents + base for name, cents, base in own}
        )


class OneBatch(_BatchView):
    @operation("get_batch", Role.OWNER)
    def get(self, id: int) -> BatchDetail:
        """Read a batch, with each rater's amount."""
        return self.detail(id)


class Pay(_BatchView):
    @operation("pay_batch", Role.OWNER)
    def post(self, id: int, body: PaymentConfirmation) -> BatchDetail:
        """Pay a prepared batch through Prolific.

        A second call pays nothing. If Prolific's reply is lost, the batch stays `unknown` until it is marked as paid
        or cancelled.
        """
        bonuses.pay(batches.batch_of(self.study, id), total_cents=body.total_cents, by=self.user)
        return self.detail(id)


class MarkPaid(_BatchView):
    @operation("mark_batch_paid", Role.OWNER)
    def post(self, id: int) -> BatchDetail:
        """Record that a listed or unknown batch was paid."""
        batches.mark_paid(batches.batch_of(self.study, id), by=self.user)
        return self.detail(id)


class Cancel(_BatchView):
    @operation("cancel_batch", Role.OWNER)
    def post(self, id: int, body: Cancellation) -> BatchDetail:
        """Cancel a batch, so that its amounts are owed again."""
        batches.cancel(batches.batch_of(self.study, id), checked=body.checked_not_paid, by=self.user)
        return self.detail(id)


class BatchList(StudyView):
    @operation("download_batch_list", Role.OWNER, files=LISTS)
    def post(self, id: int, body: ListRequest) -> FileResponse:
        """Download a listed batch's platform ids and amounts, in pounds or dollars.

        An `unknown` batch is given as CSV alone, by which to look for its payments on Prolific.
        """
        batch = batches.batch_of(self.study, id)
        return payment_lists.batch_list(batch, form=body.form, export=body.export, by=self.user).response()
