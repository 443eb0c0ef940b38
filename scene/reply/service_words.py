"""The words in which providers, relays and filters speak, and how much of a text they make up."""

import re

_CHINESE = """
抱歉 对不起 很 非常 您好 你好 尊敬 您 你 我们 我 的 了 已 已经 请 或 或者 和 与 及 并 在 于
为 是 有 无 没有 未 不 被 该 此 本 这个 当前 目前 暂时 暂 可能 由于 因 因为 所有 全部 任何
其他 下 中 后 时 内 次 个 到 对 对于 以 如 如果 若 需 需要 将 过 太 较 多 高 长 大 快 再
可 可以 能 正在 一下 相关 存在 出现 发生 遇到 进行 包含 含有 涉及 涉嫌 根据 按照 符合 触发 检测
感谢 谢谢 配合 理解 谅解 避免 服务器 服务商 服务 系统 平台 站点 本站 网络 网关 接口 上游 渠道
分组 模型 节点 线路 代理 中转 后端 提供商 供应商 官方 请求 响应 回复 回答 输入 输出 生成 调用
访问 连接 处理 获取 解析 返回 使用 提交 发送 消息 信息 内容 文本 数据 参数 格式 上下文 长度
提示词 提示语 提示 对话 会话 问题 结果 状态码 错误码 错误 异常 失败 出错 故障 超时 繁忙 忙 拥挤
饱和 负载 过载 维护 中断 断开 终止 停止 截断 内部 未知 可用 无法 不能 支持 无效 有效 非法 正确
为空 空 稍后 稍候 稍等 重试 再试 尝试 重新 刷新 等待 联系 管理员 客服 检查 确认 更换 切换 修改
调整 升级 降低 减少 控制 开启 用户 账户 账号 帐户 令牌 密钥 额度 余额 配额 剩余 预扣费 扣费 欠费
充值 资源包 套餐 积分 免费 不足 用尽 用完 耗尽 过期 到期 禁用 封禁 权限 无权 授权 认证 验证 鉴权
身份 状态 频率 频繁 速率 并发 限流 限制 限额 上限 达到 超过 超出 最多 最大 总 数 量 次数 分钟
小时 秒 每 今日 包括 安全 审核 审查 敏感 词汇 词 违规 违禁 违反 违法 合规 不当 不良 风险 风控
策略 政策 规定 规范 法律 法规 过滤 拦截 屏蔽 阻止 拒绝 通过 显示 展示 产生 易 原因
"""
_ENGLISH = """
a an the this that these it its is are was were be been being has have had do does did not no or and
but of to in on at for from by with without as if while when due because we our us you your may
might can cannot could will would s t re ve m i some any all too many much more most now currently
temporarily right there please sorry oops try again later retry wait moment moments after before few
second seconds minute minutes hour day daily per check contact support help see visit details
information documentation docs center persists continues issue problem ensure make sure use using
used upgrade reduce modify add api server servers service provider upstream proxy relay gateway
network model models engine endpoint channel channels group backend host system request requests
response responses prompt prompts input output completion message messages content text data stream
candidate candidates generation generated generate generating processing process connection connect
connecting reset closed refused error errors exception failed failure fail occurred encountered
unexpected unknown internal bad invalid incorrect missing empty unavailable available overloaded
overload busy capacity load high demand traffic experiencing timeout timed time out something went
wrong status code type reason returned received provided found exist exists valid key keys token
tokens account user organization project plan billing balance credit credits quota insufficient
enough low exceeded exceeds exhausted reached hit limit limits limited rate resource usage current
maximum context length expired disabled suspended unauthorized forbidden authentication permission
access denied payment required purchase safety policy policies filter filters filtered filtering
flagged blocked block moderation violates violate violating violation prohibited sensitive
inappropriate unsafe harmful potentially detected triggered triggering management risk considered
rejected contain contains removed omitted stopped terminated interrupted guidelines terms settings
other finish http json openai azure google gemini claude anthropic deepseek ai studio e g
"""
_KNOWN_ENGLISH = frozenset(_ENGLISH.split())
_KNOWN_CHINESE = "|".join(sorted(_CHINESE.split(), key=len, reverse=True))
# Addresses, ids and names of models say nothing either way.
_NEUTRAL = re.compile(r"https?://\S+|(?<![a-z\d_./-])(?=[a-z./-]*+[\d_])[a-z\d_./-]++")
_WORD = re.compile(rf"(?P<known>{_KNOWN_CHINESE})|[a-z]+|[^\W\d_]")


def service_words(text: str) -> list[bool]:
    """For each word of `text`, whether a service's notice could have it."""
    words = _WORD.finditer(_NEUTRAL.sub(" ", text.lower()))
    return [bool(word["known"]) or word[0] in _KNOWN_ENGLISH for word in words]
