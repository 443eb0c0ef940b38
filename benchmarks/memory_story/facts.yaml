# Model-written, before recall was tuned. Do not reword a row to raise a score.
# Each fact is planted once, and its near miss twice.
zh:
  - fact: 阿岚把铜钥匙藏在了磨坊第三级台阶下面。
    near_miss: 阿岚在磨坊门口捡到一把生锈的铁钥匙，随手扔了。
    plain: 铜钥匙藏在哪里？
    reworded: 那个开锁用的黄色金属小东西被收到哪儿去了？
  - fact: 小满对花生过敏，吃一粒就会全身起疹子。
    near_miss: 小满买了一包花生，说是要拿去喂松鼠。
    plain: 小满对什么过敏？
    reworded: 有什么食物是小满碰不得的？
  - fact: 你和青禾约定，明年樱花开时在石桥上重逢。
    near_miss: 青禾说石桥边的樱花去年开得很晚。
    plain: 我和青禾约定在哪里重逢？
    reworded: 我答应过青禾以后在什么地方再见面？
  - fact: 老周的左腿是二十年前在矿井塌方时压瘸的。
    near_miss: 老周说矿井早就封了，如今没人下去。
    plain: 老周的左腿是怎么瘸的？
    reworded: 老周走路为什么一拐一拐的？
  - fact: 白露养的那只三花猫名叫汤圆。
    near_miss: 白露煮了一锅汤圆，隔壁的黑猫闻着味就来了。
    plain: 白露的三花猫叫什么？
    reworded: 白露家宠物的名字是什么？
  - fact: 进入地下书库的口令是“月落乌啼”。
    near_miss: 地下书库的门上落满了灰，守卫正在打盹。
    plain: 地下书库的口令是什么？
    reworded: 要说哪句暗号才能进藏书的地窖？
  - fact: 你欠铁匠石头三十枚银币，说好秋收后还清。
    near_miss: 铁匠石头数着银币，抱怨今年生意不好。
    plain: 我欠铁匠多少银币？
    reworded: 我还有多少债没还给打铁的？
  - fact: 阿岚最怕打雷，一听见雷声就钻到桌子底下。
    near_miss: 远处响了几声闷雷，老周把桌子搬进了屋。
    plain: 阿岚怕打雷吗？
    reworded: 什么样的天气会让阿岚恐惧？
  - fact: 青禾的生日是腊月初八，她从不告诉外人。
    near_miss: 腊月里镇上有人过生日，青禾去帮忙擀面。
    plain: 青禾的生日是哪天？
    reworded: 青禾是几月几号出生的？
  - fact: 灯塔的看守人其实是小满失散多年的哥哥。
    near_miss: 灯塔的看守人向小满买了两斤灯油。
    plain: 小满失散的哥哥是谁？
    reworded: 小满那位下落不明的兄长找到了吗？
  - fact: 解蛇毒要用七叶草加井水熬上半个时辰。
    near_miss: 草丛里窜过一条蛇，好在没有毒。
    plain: 解蛇毒要用什么？
    reworded: 被蝮蛇咬伤以后该怎么治？
  - fact: 白露把母亲留下的玉镯当给了城南的当铺。
    near_miss: 当铺的柜台上摆着一只仿造的玉镯，白露看了一眼。
    plain: 白露母亲的玉镯去哪了？
    reworded: 白露妈妈的遗物首饰现在在谁手上？
  - fact: 老周年轻时在皇宫里做过十年御厨。
    near_miss: 老周说他这辈子最想去皇宫的花园看看。
    plain: 老周做过御厨吗？
    reworded: 老周从前是靠什么手艺谋生的，给国王烧过菜？
  - fact: 你们的小船取名叫“海燕号”，船帆是橘红色的。
    near_miss: 几只海燕掠过别人家的船帆。
    plain: 我们的小船取名叫什么？
    reworded: 咱们那条艇的名字是啥？
  - fact: 粮仓那场大火是镇长的侄子放的。
    near_miss: 镇长的侄子在粮仓门口生火烤红薯。
    plain: 粮仓的大火是谁放的？
    reworded: 烧掉存放谷物那间库房的纵火犯是谁？
  - fact: 小满的梦想是当一名绘制星图的天文学家。
    near_miss: 小满把一张旧星图拿来垫了桌脚。
    plain: 小满的梦想是什么？
    reworded: 小满长大以后想从事什么职业？
  - fact: 瀑布后面有一条密道，直通城堡的酒窖。
    near_miss: 瀑布下面的水潭很深，城堡的仆人常来打水。
    plain: 通往城堡的密道在哪？
    reworded: 有没有办法不被人发现地溜进那座要塞？
  - fact: 阿岚送给你一条亲手织的蓝色围巾。
    near_miss: 阿岚在摊子上试了一条灰色围巾，嫌贵没买。
    plain: 阿岚送给我的围巾是什么颜色？
    reworded: 阿岚给过我什么保暖的礼物？
  - fact: 青禾不会游泳，七岁那年差点淹死在荷塘里。
    near_miss: 荷塘里有几个孩子在游泳，青禾在岸上剥莲子。
    plain: 青禾会游泳吗？
    reworded: 青禾小时候溺水是怎么回事？
  - fact: 钟楼的大钟每逢午夜会多敲一下，那是走私贩的信号。
    near_miss: 钟楼的大钟该上油了，正午敲得有气无力。
    plain: 大钟午夜为什么多敲一下？
    reworded: 偷运货物的那伙人靠什么互相联络？
  - fact: 你在赛马会上赢了一副镶银的马鞍。
    near_miss: 赛马会散场后，有人把一副旧马鞍忘在了草地上。
    plain: 我在赛马会上赢了什么？
    reworded: 那次骑术比赛我得到的奖品是什么？
  - fact: 白露的真名叫沈知秋，是北境将军的女儿。
    near_miss: 北境来的商人说，将军最近添了一匹好马。
    plain: 白露的真名叫什么？
    reworded: 白露隐瞒的身世到底是怎样的？
  - fact: 老周把遗嘱缝在了棉袄的夹层里。
    near_miss: 老周的棉袄破了个洞，小满替他缝好了。
    plain: 老周的遗嘱在哪里？
    reworded: 老周交代身后事的那份文书放在何处？
  - fact: 去雪山的商队每月十五从西门出发。
    near_miss: 一支商队从东门进城，说雪山那边在下雨。
    plain: 去雪山的商队什么时候出发？
    reworded: 想搭贩货的车马去那座冰峰，得哪天动身？
  - fact: 小满打碎了祠堂的青瓷花瓶，是你替她顶的罪。
    near_miss: 祠堂里新添了一只花瓶，小满往里插了几枝梅。
    plain: 祠堂的花瓶是谁打碎的？
    reworded: 我帮小满背过什么黑锅？
  - fact: 阿岚的右肩上有一块月牙形的胎记。
    near_miss: 阿岚揉着右肩，抬头看天上的月牙。
    plain: 阿岚的胎记是什么形状？
    reworded: 阿岚身上有什么天生的印记可以辨认？
  - fact: 村口那口古井的水喝了会让人忘掉一天的事。
    near_miss: 村口的古井边围着一群洗衣服的人。
    plain: 喝了古井的水会怎样？
    reworded: 什么东西能使人失忆？
  - fact: 青禾最爱吃桂花糕，尤其是刚出笼的。
    near_miss: 桂花糕卖完了，青禾只好给老周带了两个馒头。
    plain: 青禾最爱吃什么？
    reworded: 买哪种点心最能讨青禾欢心？
  - fact: 你们把受伤的小鹿寄养在了尼姑庵的后院。
    near_miss: 尼姑庵的墙上画着一头小鹿。
    plain: 受伤的小鹿寄养在哪？
    reworded: 我们救下的那只动物幼崽现在由谁照顾？
  - fact: 税官收了盐商五百两的贿赂，账本在白露手里。
    near_miss: 税官和盐商在茶楼里为一本账本吵了起来。
    plain: 税官收了多少贿赂？
    reworded: 我们有那个官员贪污的证据吗？
  - fact: 老周的妻子葬在北坡的那棵银杏树下。
    near_miss: 北坡的银杏树黄了，老周扫了一筐叶子。
    plain: 老周的妻子葬在哪里？
    reworded: 老周去世的老伴坟墓在何处？
  - fact: 吹三声竹哨，白鹰就会飞来替你送信。
    near_miss: 小满削了一支竹哨，却怎么也吹不响。
    plain: 怎么让白鹰来送信？
    reworded: 我要怎样召唤那只传递消息的猛禽？
  - fact: 阿岚和青禾因为一只弄丢的风筝三年没说话。
    near_miss: 阿岚和青禾看着别人家的孩子放风筝。
    plain: 阿岚和青禾为什么三年没说话？
    reworded: 阿岚跟青禾当初闹翻的原因是什么？
  - fact: 藏宝图的另一半在独眼船长的靴子里。
    near_miss: 独眼船长脱下靴子，倒出一堆沙子。
    plain: 藏宝图的另一半在哪？
    reworded: 标着财宝位置的那张纸，剩下的部分归谁？
  - fact: 你发过誓，这辈子再也不碰骰子。
    near_miss: 酒馆里有人掷骰子，输了就赌咒发誓。
    plain: 我发誓再也不碰什么？
    reworded: 我是不是保证过要戒赌？
  - fact: 小满是左撇子，写字时总把袖口蹭黑。
    near_miss: 小满的袖口沾了面粉，她正看着别人写字。
    plain: 小满是左撇子吗？
    reworded: 小满习惯用哪只手？
  - fact: 沼泽里的蓝色萤火会把旅人引向流沙，千万别跟。
    near_miss: 沼泽边飞着几点绿色的萤火，很是好看。
    plain: 沼泽里的蓝色萤火有什么危险？
    reworded: 过湿地的时候看见发光的虫子该不该追？
  - fact: 白露的琴是师父临终前传给她的，名叫“松风”。
    near_miss: 白露路过琴行，听见有位师父在调弦。
    plain: 白露的琴是谁传给她的？
    reworded: 白露那件乐器有什么来历？
  - fact: 你们在客栈登记时假扮成了卖茶叶的兄妹。
    near_miss: 客栈里住着一对卖布的兄妹，正在喝茶。
    plain: 我们在客栈假扮成什么？
    reworded: 住旅店那回咱们用的是什么伪装身份？
  - fact: 吊桥最多只能同时走两个人，第三个上去绳子就会断。
    near_miss: 吊桥那头有两个人在卖绳子。
    plain: 吊桥最多能走几个人？
    reworded: 那座悬空的索道承重有多大？
  - fact: 青禾每晚失眠，只有闻着薰衣草才睡得着。
    near_miss: 青禾把晒干的薰衣草卖给了药铺。
    plain: 青禾失眠时要闻什么？
    reworded: 什么能帮助青禾入眠？
  - fact: 老周借给你的罗盘指的不是北方，而是最近的淡水。
    near_miss: 老周在旧货摊上摆弄一只罗盘，说北方要变天了。
    plain: 老周的罗盘指向什么？
    reworded: 那个指南针有什么特别之处？
  - fact: 镇上的瘟疫是从染坊排出的脏水传开的。
    near_miss: 染坊新到了一批靛蓝，镇上的人都去看。
    plain: 瘟疫是从哪里传开的？
    reworded: 那场传染病的源头查清了吗？
  - fact: 阿岚偷偷攒钱，是想给弟弟交学堂的学费。
    near_miss: 阿岚的弟弟从学堂回来，嚷着肚子饿。
    plain: 阿岚攒钱是为了什么？
    reworded: 阿岚那么节省，存下的积蓄打算怎么花？
  - fact: 守林人的小屋地板下埋着一坛十八年的女儿红。
    near_miss: 守林人的小屋漏雨，地板都泡胀了。
    plain: 那坛女儿红埋在哪？
    reworded: 哪里能挖到陈年的好酒？
  - fact: 你的剑在与山贼交手时崩了一个缺口，至今没修。
    near_miss: 听说山贼抢走了一车剑鞘，官府至今没管。
    plain: 我的剑为什么有缺口？
    reworded: 我的兵器是跟哪伙强盗打架时弄坏的？
  - fact: 小满把日记锁在阁楼那只樟木箱里。
    near_miss: 阁楼上的樟木箱空了，小满想拿它装被子。
    plain: 小满的日记锁在哪？
    reworded: 小满每天写心事的本子收在什么地方？
  - fact: 女王下令，冬至之后任何人不得出海捕鱼。
    near_miss: 冬至那天，女王吃了一条海鱼。
    plain: 女王下令冬至之后不得做什么？
    reworded: 君主对渔民颁布了什么禁令？
  - fact: 白露分不清红色和绿色，所以从不自己挑衣服。
    near_miss: 白露的衣服上绣着红色的花和绿色的叶。
    plain: 白露分不清什么颜色？
    reworded: 白露是不是色盲？
  - fact: 你和老周打赌输了，要替他挑一个月的水。
    near_miss: 老周和船夫打赌，说这个月不会涨水。
    plain: 我和老周打赌输了要做什么？
    reworded: 我输给老周之后受的惩罚是什么？
en:
  - fact: Mara hid the silver locket inside the hollow oak by the ford.
    near_miss: Mara saw a tin locket hanging from an oak at the fair.
    plain: Where is the silver locket hidden?
    reworded: Where did Mara stash that piece of jewellery?
  - fact: Tobin is allergic to strawberries and swells up after one bite.
    near_miss: Tobin sold a basket of strawberries to the miller.
    plain: What is Tobin allergic to?
    reworded: Which fruit makes Tobin ill?
  - fact: You promised Elsie that you would return before the first snow.
    near_miss: Elsie said the first snow came early last year.
    plain: What did I promise Elsie?
    reworded: When did I give Elsie my word I'd be back?
  - fact: Old Garrick lost two fingers to frostbite on the northern pass.
    near_miss: Garrick warmed his fingers and asked about the northern road.
    plain: How did Garrick lose his fingers?
    reworded: What happened to maim Garrick's hand?
  - fact: Wren's grey pony answers to the name Biscuit.
    near_miss: Wren fed a biscuit to a stranger's pony.
    plain: What is the name of Wren's pony?
    reworded: What does Wren call her little horse?
  - fact: The password for the guild cellar is "amber lantern".
    near_miss: A lantern hung by the guild cellar and the guard was asleep.
    plain: What is the password for the guild cellar?
    reworded: Which secret phrase gets us into the basement?
  - fact: You owe the ferryman twelve crowns and must pay by midsummer.
    near_miss: The ferryman counted his crowns and grumbled about the summer.
    plain: How much do I owe the ferryman?
    reworded: How large is my debt to the boatman?
  - fact: Mara is terrified of spiders and will not enter the attic.
    near_miss: A spider crossed the attic window while Tobin swept.
    plain: Is Mara terrified of spiders?
    reworded: Which creepy creatures frighten Mara?
  - fact: Elsie's birthday falls on the last day of October.
    near_miss: Elsie baked a birthday cake for the mayor's son.
    plain: When is Elsie's birthday?
    reworded: On what date was Elsie born?
  - fact: The masked juggler is really Tobin's long-lost sister.
    near_miss: The masked juggler borrowed three apples from Tobin.
    plain: Who is Tobin's lost sister?
    reworded: Did Tobin ever find his missing sibling?
  - fact: The antidote to nightshade is charcoal stirred into goat's milk.
    near_miss: Nightshade grew behind the shed where the goat was tied.
    plain: What is the antidote to nightshade?
    reworded: How do we cure someone who has been poisoned?
  - fact: Wren pawned her father's watch to buy the wagon.
    near_miss: Wren looked at a watch in the window while the wagon waited.
    plain: What did Wren pawn to buy the wagon?
    reworded: How did Wren raise the money for our cart?
  - fact: Garrick served eleven years as a spy for the southern duke.
    near_miss: Garrick said the southern duke keeps a fine garden.
    plain: Was Garrick a spy for the duke?
    reworded: Has Garrick ever worked in espionage?
  - fact: You named your raft the Stubborn Duck and painted it yellow.
    near_miss: A stubborn duck followed somebody's raft downstream.
    plain: What did we name the raft?
    reworded: What is our homemade boat called?
  - fact: It was the baker's apprentice who stole the chapel bell.
    near_miss: The baker's apprentice was late when the chapel bell rang.
    plain: Who stole the chapel bell?
    reworded: Which thief robbed the church?
  - fact: Tobin dreams of becoming a mapmaker and charting the outer isles.
    near_miss: Tobin spilled tea on a map of the isles.
    plain: What does Tobin dream of becoming?
    reworded: What career does Tobin hope for?
  - fact: A tunnel behind the tapestry leads from the library to the stables.
    near_miss: The tapestry in the library showed horses in their stables.
    plain: Where does the tunnel behind the tapestry lead?
    reworded: Is there a hidden passage out of the reading room?
  - fact: Mara knitted you a pair of green mittens for the journey.
    near_miss: Mara tried on some red mittens but found them too dear.
    plain: What colour are the mittens Mara knitted?
    reworded: What gift did Mara make to keep my hands warm?
  - fact: Elsie cannot swim and nearly drowned in the millpond at six.
    near_miss: Children swam in the millpond while Elsie shelled peas.
    plain: Can Elsie swim?
    reworded: Why does Elsie stay away from deep water?
  - fact: Two candles in the tower window mean that the smugglers have landed.
    near_miss: Someone was selling candles under the tower window.
    plain: What do two candles in the tower window mean?
    reworded: How do the contraband runners signal their arrival?
  - fact: You won a bronze horn at the archery contest.
    near_miss: After the archery contest somebody left a horn on the grass.
    plain: What did I win at the archery contest?
    reworded: What was my prize for shooting with the bow?
  - fact: Wren's real name is Isolde and she is heir to the throne of Varn.
    near_miss: A trader from Varn told Wren that the throne room was being painted.
    plain: What is Wren's real name?
    reworded: Is Wren secretly royalty?
  - fact: Garrick sewed his will into the lining of his hat.
    near_miss: The lining of Garrick's hat was torn and Elsie sewed it up.
    plain: Where did Garrick sew his will?
    reworded: Where is the old man's last testament kept?
  - fact: The caravan to the salt desert leaves every new moon from the east gate.
    near_miss: A caravan came in by the west gate with salt and dates.
    plain: When does the caravan to the salt desert leave?
    reworded: When can we join the merchants heading for the dunes?
  - fact: Tobin broke the stained glass window and you took the blame.
    near_miss: Tobin admired the stained glass window in the evening light.
    plain: Who broke the stained glass window?
    reworded: What did I cover up for Tobin by saying it was my fault?
  - fact: Mara has a star-shaped scar behind her left ear.
    near_miss: Mara tucked her hair behind her ear and looked for the first star.
    plain: What shape is Mara's scar?
    reworded: Does Mara carry a mark from an old wound?
  - fact: Whoever drinks from the marble fountain forgets the previous day.
    near_miss: Pigeons were drinking beside the marble steps of the fountain.
    plain: What happens if you drink from the marble fountain?
    reworded: What around here causes amnesia?
  - fact: Elsie's favourite food is plum dumplings with cinnamon.
    near_miss: The plum dumplings were sold out so Elsie bought Garrick a roll.
    plain: What is Elsie's favourite food?
    reworded: Which dish would please Elsie most?
  - fact: You left the injured fox cub with the nuns at Saint Orla's.
    near_miss: A fox was painted on the wall of Saint Orla's.
    plain: Where did we leave the injured fox cub?
    reworded: Who is caring for the hurt baby animal we rescued?
  - fact: The judge took a bribe of ninety ducats and Wren has the receipt.
    near_miss: The judge asked for a receipt after paying two ducats for lunch.
    plain: How big a bribe did the judge take?
    reworded: Do we have proof that the magistrate is corrupt?
  - fact: Garrick's wife is buried under the willow on Heron Hill.
    near_miss: Garrick cut some willow branches on Heron Hill.
    plain: Where is Garrick's wife buried?
    reworded: Where is the grave of the woman Garrick married?
  - fact: Three notes on the bone whistle will summon the white owl.
    near_miss: Tobin carved a whistle but could not get a note from it.
    plain: How do I summon the white owl?
    reworded: How can I call that night bird to us?
  - fact: Mara and Elsie did not speak for two years because of a borrowed violin.
    near_miss: Mara and Elsie listened to a violin in the square.
    plain: Why did Mara and Elsie not speak for two years?
    reworded: What caused the quarrel between Mara and Elsie?
  - fact: The other half of the treasure map is tattooed on the cook's back.
    near_miss: The cook turned his back and cut the other half of the loaf.
    plain: Where is the other half of the treasure map?
    reworded: Who has the rest of the chart to the pirate gold?
  - fact: You swore an oath never to touch cards or dice again.
    near_miss: Two sailors swore loudly over their cards and dice.
    plain: What did I swear never to touch again?
    reworded: Didn't I vow to give up gambling?
  - fact: Tobin is deaf in his right ear from a cannon blast.
    near_miss: Tobin sat on the old cannon and scratched his right ear.
    plain: Why is Tobin deaf in one ear?
    reworded: What damaged Tobin's hearing?
  - fact: The blue lights in the marsh lure travellers into quicksand.
    near_miss: Travellers hung green lights along the edge of the marsh.
    plain: What do the blue lights in the marsh do?
    reworded: Is it safe to follow the glow in the swamp?
  - fact: Wren inherited her harp from a blind teacher named Osric.
    near_miss: Wren passed a shop where a teacher was tuning a harp.
    plain: Who did Wren inherit her harp from?
    reworded: How did Wren come by her musical instrument?
  - fact: At the inn you posed as a pair of wool merchants from Dunmere.
    near_miss: A pair of wine merchants were arguing at the inn.
    plain: What did we pose as at the inn?
    reworded: What was our disguise at the lodging house?
  - fact: The rope bridge will bear only two people at a time.
    near_miss: Two people were selling rope at the foot of the bridge.
    plain: How many people will the rope bridge bear?
    reworded: What is the weight limit of the hanging crossing?
  - fact: Elsie sleepwalks whenever the moon is full.
    near_miss: Elsie took a walk and said the moon was nearly full.
    plain: When does Elsie sleepwalk?
    reworded: Why was Elsie wandering about at night without waking?
  - fact: Garrick's compass points to the nearest fresh water instead of north.
    near_miss: Garrick haggled over a compass and then asked for some water.
    plain: What does Garrick's compass point to?
    reworded: What is odd about that navigation device?
  - fact: The fever spread from the tannery's drain into the town well.
    near_miss: The tannery hired a boy from town to clear the yard.
    plain: Where did the fever spread from?
    reworded: What was the source of the epidemic?
  - fact: Mara is saving her wages to pay for her brother's schooling.
    near_miss: Mara's brother came home from school and asked for supper.
    plain: What is Mara saving her wages for?
    reworded: Why is Mara so thrifty with her earnings?
  - fact: A cask of forty-year-old brandy lies under the gamekeeper's floor.
    near_miss: The gamekeeper's floor was wet and an empty cask stood outside.
    plain: Where is the cask of brandy?
    reworded: Where could we dig up some well-aged liquor?
  - fact: Your sword was chipped in the fight with the bandits at Crow Gap.
    near_miss: Bandits were said to have taken a load of sword belts.
    plain: How was my sword chipped?
    reworded: When did my blade get damaged by those outlaws?
  - fact: Tobin keeps his diary locked in a cedar chest in the loft.
    near_miss: The cedar chest was empty so Tobin filled it with blankets.
    plain: Where does Tobin keep his diary?
    reworded: Where is the journal that Tobin writes in?
  - fact: The queen has forbidden all fishing after the winter solstice.
    near_miss: The queen was served fish at the winter feast.
    plain: What has the queen forbidden after the solstice?
    reworded: What ban did the monarch put on anglers?
  - fact: Wren cannot tell red from green and never picks her own clothes.
    near_miss: Wren's clothes were stitched with red flowers and green leaves.
    plain: Can Wren tell red from green?
    reworded: Is Wren colour-blind?
  - fact: You lost a wager with Garrick and must polish his boots for a month.
    near_miss: Garrick made a wager with the carter about the price of boots.
    plain: What must I do after losing the wager with Garrick?
    reworded: What is my forfeit for the bet with Garrick?
