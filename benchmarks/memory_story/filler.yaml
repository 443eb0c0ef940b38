# Model-written. The rest of the story is drawn from these parts, which share the facts' people,
# places and everyday words. `chatter` is what a player says that refers to nothing in the past.
zh:
  who: [阿岚, 小满, 青禾, 老周, 白露, 铁匠, 镇长, 船夫, 掌柜, 守卫]
  where: [磨坊, 石桥, 灯塔, 客栈, 城堡, 码头, 集市, 祠堂, 钟楼, 山路, 茶楼, 村口, 树林, 河滩, 药铺, 后院, 西门, 学堂, 麦田, 渡口]
  what: [灯笼, 包袱, 雨伞, 地图, 干粮, 水壶, 绳子, 斗篷, 木箱, 信封, 铜钱, 草帽, 篮子, 旧书, 茶碗, 钥匙, 毯子, 扁担, 蜡烛, 渔网, 靴子, 药草, 算盘, 匕首]
  how: [慢慢地, 小心地, 笑着, 皱着眉, 一声不响地, 匆匆, 不情愿地, 得意地, 若有所思地, 叹着气]
  moves:
    - 我跟着{who}去{where}。
    - 我把{what}递给{who}。
    - 我问{who}，{where}还有多远。
    - 我在{where}四处看看，找找有没有{what}。
    - 我{how}收好{what}，等{who}开口。
  sentences:
    - "{who}{how}放下{what}，朝{where}的方向望了一眼。"
    - "{where}的风比早上凉了些，吹得{what}轻轻摇晃。"
    - “先去{where}吧，”{who}说，“天黑以前还来得及。”
    - "{who}{how}翻出{what}，发现边角已经磨破了。"
    - 你们沿着小路走到{where}，鞋上沾满了泥。
    - "{who}说起小时候在{where}玩耍的事，声音低了下去。"
    - 有人在{where}高声叫卖，{who}停下来问了问{what}的价钱。
    - 雨点落在屋檐上，{who}{how}把{what}挪到干燥的地方。
    - “这个{what}是谁的？”{who}问，可是没有人回答。
    - 炉火噼啪作响，{who}给每个人盛了一碗热粥。
    - "{who}想了很久，还是决定明天再去{where}打听消息。"
    - 一条黄狗从{where}跑出来，围着{what}嗅个不停。
    - 月亮升起来了，{where}只剩下几点灯火。
    - "{who}{how}数了数剩下的钱，只够再买一个{what}。"
    - 你想起{where}的传闻，心里有些不安。
    - “别担心，”{who}拍拍你的肩膀，“办法总会有的。”
    - "{who}用袖子擦去{what}上的灰，露出一行模糊的小字。"
    - 远处传来马蹄声，几个陌生人在{where}下了马。
    - "{who}打了个哈欠，靠着{what}很快睡着了。"
    - 孩子们在{where}追逐打闹，差点撞翻{who}的{what}。
    - "{who}答应帮忙修好{what}，不过要等到后天。"
    - 晨雾还没散，{where}已经排起了长队。
    - "{who}{how}摇头，说自己从没听过这个名字。"
    - 你们在{where}吃了午饭，鱼汤有点咸，饼倒是很香。
    - "{who}的手被{what}划了一下，好在伤口不深。"
    - 告示上说{where}要修整三天，行人一律绕道。
    - "{who}哼起一支家乡的小调，大家都安静下来听。"
    - 夕阳把{where}染成金色，{who}{how}背起{what}。
    - “路上小心，”{who}把{what}塞进你手里，“用完记得还我。”
    - 树上的鸟忽然飞散，{who}警觉地回头，却什么也没看见。
  chatter: [好的, 嗯嗯，继续, 哈哈哈哈, 然后呢？, 你好呀, 谢谢你, 我点点头。, 今天天气真不错, 我们走吧, 等一下，让我想想, 晚安, 你觉得怎么样？, 我笑了笑，没有说话。, 真的吗？太好了, 我去拿个外卖，马上回来]
en:
  who: [Mara, Tobin, Elsie, Garrick, Wren, the miller, the mayor, the ferryman, the cook, the guard]
  where: [the mill, the bridge, the tower, the inn, the castle, the harbour, the market, the chapel, the library, the ford, the square, the stables, the forest, the marsh, the cellar, the yard, the east gate, the school, the orchard, the hill]
  what: [lantern, bundle, umbrella, map, loaf, kettle, rope, cloak, chest, letter, purse, hat, basket, book, cup, key, blanket, ladder, candle, net, boot, ledger, saddle, knife]
  how: [slowly, carefully, cheerfully, with a frown, silently, hastily, reluctantly, proudly, thoughtfully, with a sigh]
  moves:
    - I follow {who} to {where}.
    - I hand the {what} to {who}.
    - I ask {who} how far it is to {where}.
    - I look around {where} for a {what}.
    - I put the {what} away {how} and wait for {who} to speak.
  sentences:
    - "{who} set down the {what} {how} and glanced towards {where}."
    - The wind at {where} had turned colder, and the {what} swayed a little.
    - “Let us try {where} first,” said {who}, “while there is still light.”
    - "{who} dug out the {what} {how} and found its corners worn through."
    - You followed the lane to {where}, your shoes heavy with mud.
    - "{who} spoke of playing near {where} as a child, and then fell quiet."
    - A pedlar was shouting at {where}, and {who} stopped to ask the price of a {what}.
    - Rain drummed on the roof while {who} moved the {what} somewhere dry.
    - “Whose {what} is this?” asked {who}, but nobody answered.
    - The fire crackled as {who} ladled out hot porridge for everyone.
    - "{who} thought it over and decided to ask for news at {where} tomorrow."
    - A brown dog ran out of {where} and sniffed all round the {what}.
    - The moon rose, and only a few lights were left burning at {where}.
    - "{who} counted the money {how}, and there was just enough for one more {what}."
    - You remembered the rumours about {where} and felt uneasy.
    - “Never mind,” said {who}, patting your shoulder, “we will find a way.”
    - "{who} wiped the dust from the {what} and uncovered a line of faded writing."
    - Hooves sounded far off, and some strangers dismounted at {where}.
    - "{who} yawned, leaned against the {what} and was soon asleep."
    - Children chased each other through {where} and nearly upset the {what}.
    - "{who} agreed to mend the {what}, though not for two days."
    - The morning mist had not lifted, yet a queue stretched past {where}.
    - "{who} had never heard that name, and said so {how}."
    - You ate lunch at {where}, where the soup was salty and the bread was good.
    - "{who} cut a hand on the {what}, but the wound was not deep."
    - A notice said that {where} would be closed for three days of repairs.
    - "{who} hummed a tune from home, and everyone stopped to listen."
    - The sunset turned {where} to gold as {who} shouldered the {what}.
    - “Take care,” said {who}, pressing the {what} on you, “and bring it back.”
    - Birds burst from the trees, and {who} spun round but saw nothing.
  chatter: [ok, "Yes, go on", hahaha, "And then?", Hello there, Thank you, I nod., Nice weather today, Let's go, "Wait, let me think", Good night, "What do you think?", I smile and say nothing., "Really? That's great", "brb, my pizza is here"]
