"""Function words. The lists are short on purpose: "world", "fire" and "কোটি" are good keywords."""

from functools import cache

from guided_fairseq.errors import InputError
from guided_fairseq.text.words import words

_ENGLISH = """
a about above across after again against ago all almost along already also although always am
among an and another any anyone anything are around as at be because been before behind being
below between beyond both but by can cannot could despite did do does doing done down during each
either else even ever every few for from further had has have having he her here hers herself him
himself his how however i if in including into is it its itself just least less let many may me
might more most much must my myself neither never no nor not now of off often on once one only
onto or other others our ours ourselves out over own per rather really said same say says shall she
should since so some someone something still such than that the their theirs them themselves then
there therefore these they this those though through throughout thus to too toward towards under
unless until up upon us very via was we well were what whatever when where whether which while who
whom whose why will with within without would yet you your yours yourself yourselves
aren couldn d didn doesn don hadn hasn haven isn ll m re s shouldn t ve wasn weren wouldn
"""
_BANGLA = """
অথচ অথবা অনেক অনেকে অনেকেই অন্য অবশ্য অর্থাৎ আছে আছেন আপনার আপনি আবার আমরা আমাকে আমাদের আমার আমি আর
আরও আরো ইত্যাদি উনি এ এই এক একই একজন একটা একটি এখন এখনও এখনো এখানে এছাড়া এটা এটি এত এতে এদিকে এদের
এবং এমন এমনকি এর এরই এরপর এরা এসব এসময় ঐ ও ওই ওপর উপর ওরা কখনও কখনো কত করছে করছেন করতে করবে করবেন
করলে করলেন করা করার করে করেছিলেন করেছে করেছেন করেন কাছ কাছে কার কারও কারণ কি কিংবা কিছু কিন্তু কী কে
কেউ কেন কোন কোনও কোনো খুব গিয়ে গেছে গেল চেয়ে ছাড়া ছিল ছিলেন জন্য জানান জানায় জানিয়েছে জানিয়েছেন
টি তখন তত তথা তবু তবে তা তাঁকে তাঁদের তাঁর তাঁরা তাই তাকে তাতে তাদের তার তারপর তারা তাহলে তিনি তুমি তো
তোমার থাকবে থাকা থাকে থেকে থেকেই দিকে দিতে দিয়ে দিয়েছে দিয়েছেন দেওয়া দেন দেয় দ্বারা ধরে নয় না নাকি নিজের
নিয়ে নেই পর পরে পর্যন্ত পারে পারেন পাশাপাশি প্রতি প্রায় ফলে বরং বলা বলে বলেছেন বলেন বা মতো মধ্যে মাঝে
মাধ্যমে যখন যত যদি যদিও যা যাচ্ছে যাতে যাদের যাবে যায় যার যারা যিনি যে যেখানে যেন যেমন যেসব র রয়েছে
রয়েছেন শুধু সঙ্গে সব সবাই সহ সাথে সুতরাং সে সেই সেখানে সেটা সেটি হওয়া হওয়ায় হওয়ার হচ্ছে হতে হন হবে
হয় হয়ে হয়েছিল হয়েছে হয়েছেন হল হলে হলেও হলেন হলো হিসাবে হিসেবে
"""
_LISTS = {"en": _ENGLISH, "bn": _BANGLA}


@cache
def stop_words(lang: str) -> frozenset[str]:
    """The function words of "en" or "bn", spelled as `words` gives them."""
    if lang not in _LISTS:
        raise InputError(f"No stop words for the language {lang!r}. Use {' or '.join(_LISTS)}.")
    return frozenset(words(_LISTS[lang]))
