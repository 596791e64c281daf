"""The default policy rules with their phrases, and the ranking that serves until there is a model."""

from collections.abc import Iterable
from dataclasses import dataclass

from tasks_moderation.learning.phrases import Match


@dataclass(frozen=True)
class Rule:
    slug: str
    name: str
    explanation: str
    """In words fit for the requester."""
    red_flags: tuple[str, ...]
    """Phrases that raise a posting in the queue."""
    hard_phrases: tuple[str, ...] = ()
    """Phrases that force a review whatever the score."""


def _phrases(*lines: str) -> tuple[str, ...]:
    return tuple(phrase for line in lines for phrase in line.split(", "))


DEFAULT_RULES = (
    Rule(
        "personal-information",
        "Collecting personal information",
        "A task may not ask for details that identify a worker or anyone else, or that open their accounts.",
        _phrases(
            "your full name, your real name, your address, home address, phone number, mobile number",
            "your email, date of birth, passport, driver's license, driving licence, id card, your id",
            "bank account, bank details, bank statement, login details, login credentials, your contacts",
            "name and address, 個人情報, 本名, 氏名, 住所, 電話番号, メールアドレス, 生年月日, 免許証, 口座",
            "真实姓名, 真實姓名, 家庭住址, 手机号, 手機號, 身份证, 身份證, 银行卡, 銀行卡",
        ),
        _phrases(
            "password, passcode, verification code, one-time code, pin number, seed phrase, recovery phrase",
            "social security number, ssn, credit card number, cvv",
            "パスワード, 暗証番号, 認証コード, マイナンバー, カード番号, 密码, 密碼, 验证码, 驗證碼",
        ),
    ),
    Rule(
        "forced-sign-up",
        "Forced sign-up to another service",
        "A task may not require workers to register, subscribe or pay anywhere else.",
        _phrases(
            "sign up, register at, register on, register with, create an account, open an account",
            "referral link, referral code, invite code, invitation code, free trial, install the app",
            "install our app, download our app, registration fee",
            "会員登録, 無料登録, 新規登録, メルマガ, 招待コード, 紹介コード, 口座開設",
            "注册账号, 註冊帳號, 下载注册, 邀请码, 邀請碼, 开户, 押金, 保证金",
        ),
    ),
    Rule(
        "fake-engagement",
        "Fake reviews or social posts",
        "A task may not pay for reviews, ratings, posts, likes or follows that pose as genuine opinion.",
        _phrases(
            "5 star, five star, positive review, good review, leave a review, post a review, fake review",
            "upvote, retweet, follow our, like our, subscribe to, as if you, pretend to be, post on your",
            "高評価, 星5, 口コミ投稿, レビュー投稿, いいね, フォローして, リツイート, サクラ",
            "好评, 好評, 刷单, 刷單, 点赞, 點讚, 水军",
        ),
    ),
    Rule(
        "off-platform",
        "Dealing off the platform",
        "Work, messages and payment must stay on the platform.",
        _phrases(
            "whatsapp, telegram, wechat, skype, paypal, venmo, cash app, western union, wire transfer",
            "gift card, bitcoin, pay you directly, paid directly, contact me, email me, text me",
            "outside the platform, off the platform, off-platform",
            "直接取引, 直接連絡, 直接契約, LINE ID, LINE交換, 銀行振込, 微信, 支付宝, 支付寶, 加QQ, 私下交易",
        ),
    ),
)


def day_one_risk(matches: Iterable[Match]) -> float:
    """From 0 towards 1 with the number of different phrases found. It ranks, but is no probability."""
    return 1 - 0.6 ** len({match.phrase for match in matches})
