"""QQ's faces, which a connector writes as a text segment of their own: "[微笑]" or "[表情]"."""

import re
from collections.abc import Sequence

UNNAMED_FACE = re.compile(r"\[(?:QQ|动画)?表情(?:[:：][^\[\]]{0,20})?\]")
_FACE_SHAPE = re.compile(r"\[\w{1,6}\]")

# Alone, "[捂脸]" and "[推开门]" have one shape. These decide if QQ cannot be asked which it was.
_NAMES = """
    惊讶 撇嘴 色 发呆 得意 流泪 害羞 闭嘴 睡 大哭 尴尬 发怒 调皮 呲牙 微笑 难过 酷 抓狂 吐
    偷笑 可爱 白眼 傲慢 饥饿 困 惊恐 流汗 憨笑 悠闲 奋斗 咒骂 疑问 嘘 晕 折磨 衰 骷髅 敲打
    再见 发抖 爱情 跳跳 猪头 拥抱 蛋糕 闪电 炸弹 刀 足球 便便 咖啡 饭 玫瑰 凋谢 爱心 礼物
    右哼哼 太阳 蜡烛 篮球 乒乓 示爱 瓢虫 抱拳 勾引 飞吻 怄火 西瓜 冷汗 擦汗 鼓掌 糗大了 坏笑
    左哼哼 哈欠 鄙视 委屈 快哭了 阴险 亲亲 吓 可怜 菜刀 啤酒 拳头 差劲 爱你 不 好 转圈 磕头
    回头 跳绳 挥手 激动 街舞 献吻 左太极 右太极 双喜 鞭炮 灯笼 发财 购物 邮件 帅 喝彩 祈祷
    爆筋 棒棒糖 喝奶 下面 香蕉 飞机 开车 多云 下雨 钞票 熊猫 灯泡 风车 闹钟 打伞 彩球 钻戒
    沙发 纸巾 药 手枪 青蛙 茶 眨眼睛 泪奔 无奈 卖萌 小纠结 喷血 斜眼笑 doge 惊喜 骚扰
    笑哭 我最美 心碎 月亮 赞 踩 握手 胜利 抠鼻 左亲亲 右亲亲 NO OK 戳一戳 羊驼 幽灵 点赞 托腮
    脑阔疼 沧桑 捂脸 辣眼睛 哦哟 头秃 问号脸 暗中观察 emm 吃瓜 呵呵哒 我酸了 汪汪 汗 无眼笑
    敬礼 狂笑 面无表情 摸鱼 魔鬼笑 哦 睁眼 摸锦鲤 期待 拿到红包 拜谢 元宝 牛啊 胖三斤 左拜年
    右拜年 牛气冲天 喵喵 打call 变形 仔细分析 菜汪 崇拜 比心 庆祝 嫌弃 吃糖 惊吓 生气 举牌牌
    烟花 虎虎生威 豹富 花朵脸 我想开了 舔屏 打招呼 酸Q 我方了 大怨种 红包多多 你真棒棒 大展宏兔
    坚强 贴贴 敲敲 咦 拜托 尊嘟假嘟 耶 666 裂开 龙年快乐 新年中龙 新年大龙 略略略
"""
_NAMED = frozenset(f"[{name}]" for name in _NAMES.split())


def is_face(text: str, neighbours: Sequence[str] = ()) -> bool:
    """QQ never splits what was typed, so that shape right beside plain words is a face."""
    if text in _NAMED or UNNAMED_FACE.fullmatch(text):
        return True
    is_split_off = any(other.strip() and not other.startswith("[") for other in neighbours)
    return is_split_off and _FACE_SHAPE.fullmatch(text) is not None
