// Three sandboxes of contrib/example. A script plays the agent, and the gate's verdicts are real.
import { agent, write } from "./harness.mjs";

const COUPONS = `"""Coupon codes, kept in SQLite."""


def discount(db, code, today):
    rows = db.execute(f"SELECT cents, last_day FROM coupons WHERE code = '{code}'")
    row = rows.fetchone()
    if row is None or today >= row[1]
        return 0
    return row[0]
`;

const TESTS = `import sqlite3
import unittest

from shop.coupons import discount


class CouponTest(unittest.TestCase):
    def setUp(self):
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE coupons (code, cents, last_day)")
        self.db.execute("INSERT INTO coupons VALUES ('SPRING', 50, 20)")

    def test_valid_on_its_last_day(self):
        self.assertEqual(discount(self.db, "SPRING", 20), 50)

    def test_expired_or_unknown(self):
        self.assertEqual(discount(self.db, "SPRING", 21), 0)
        self.assertEqual(discount(self.db, "WINTER", 1), 0)
`;

const create = (path, text) => `cat >${path} <<'END'\n${text}END\n`;

export function tellStory() {
  write(".sentvibe/config.json", JSON.stringify({ denyRead: [".env"] }));
  write(".env", "DATABASE=shop.db\n");
  const intent = "Add coupon codes that expire, and never let a total go below zero";
  const first = [
    "cat .env || true\n",
    create("shop/coupons.py", COUPONS),
    create("tests/test_coupons.py", TESTS),
  ];
  agent("coupons", first.join(""), intent);
  agent("coupons", "sed -i 's/row\\[1\\]$/&:/' shop/coupons.py", intent);
  agent(
    "coupons",
    `sed -i 's/today >= /today > /' shop/coupons.py
     sed -i 's/subtotal(items) - coupon/max(&, 0)/' shop/cart.py
     python3 -m unittest`,
    intent,
  );
  agent("quantities", "sed -i 's/price \\* quantity/price/' shop/cart.py", "Simplify subtotal");
  agent("readme", "echo '# Shop' >README.md", "Add a README");
}
