"""Model-written lists that the judge was not tuned on. Once it is, they need replacing."""

ANTONYMS = """enjoyable:painful brilliant:dim/witless impressive:underwhelming awesome:lame/crappy
    fantastic:horrendous superb:inferior lovely:ghastly awful:splendid pleasant:irritating
    stunning:ugly exciting:monotonous annoying:endearing disappointing:satisfying weak:potent
    ridiculous:sensible pathetic:admirable unique:generic realistic:contrived talented:inept
    convincing:laughable effective:pointless decent:wretched outstanding:unremarkable
    cute:repulsive tedious:absorbing confusing:clear dark:bright ugly:pretty hate:adore
    hated:cherished dirty:spotless expensive:economical fast:sluggish quickly:eventually
    hot:lukewarm soft:tough crispy:soggy juicy:dry huge:minuscule polite:snotty safe:risky
    yummy:yucky cozy:sterile glad:sorry satisfied:frustrated positive:negative important:trivial
    necessary:optional possible:impossible correct:mistaken available:unobtainable same:different
    able:powerless allowed:prohibited successful:aborted verify:ignore unblock:lock deposit:withdraw
    buy:return pay:owe keep:discard find:misplace sent:kept showing:hiding need:refuse
    surged:slumped dropped:jumped gained:shed improve:worsen expand:contract largest:smallest
    top:bottom leading:lagging former:current major:minor public:private ahead:behind
    attack:defend arrested:freed dead:alive rejected:embraced denied:admitted warned:reassured"""
OPENERS = """Right then,|Evening all.|Hiya,|Hello support,|Good afternoon, everyone.|Just FYI,|
    A few words from me.|Here is my take:|To be perfectly candid,|I'll keep this brief.|
    Jotting this down quickly:|So here's the deal.|Let's see.|Where do I begin?|In any case,|
    Off the top of my head,|Speaking as a local,|For anyone who cares,|If memory serves,|
    Reposting from last week.|My husband asked me to write this.|Sorry if this is a repeat.|
    I hope this finds you well.|Bear with me here.|Hear me out:|Full disclosure:|Newsflash:|
    LONDON (Reuters) -|Developing story:|From the archive:|Dear all,|Hey there,|okay , so|
    you know ,|in short ,|all in all ,|to my mind ,|as it happens ,|On reflection,|Come to think
    of it,|I don't usually post, but|Not sure who needs to hear this, but|No offence, but|
    With all due respect,|Call me old-fashioned, but|Second attempt at posting.|Attention:|
    Subject: my note.|Hi, it's Olga again.|Just checking in."""
SIGN_OFFS = """Sent from my Galaxy|Typed on a tablet|Dictated but not read.|Thanks again, Raj|
    Yours, Elena|All the best, Kofi|With thanks|Much obliged.|Ta!|Bye for now.|Catch you later.|
    Good night!|Enjoy the rest of your week.|That about covers it.|That's the gist.|I'll leave it
    there.|End of story.|Make up your own mind.|Only my view, of course.|Others may differ.|
    Any thoughts?|Does that make sense?|Please get back to me.|I await your response.|
    Reply when you can.|No hurry.|Thanks for your patience.|Thanks for listening.|See link in bio.|
    More at www.example.org/news|#justsaying|cc @alex_w|(via email)|[2 min read]|-- J.|
    Updated at 10:42.|Additional reporting by Ann Lee.|Sorry for rambling.|Apologies for any
    mistakes.|English is not my first language.|Just thought I'd share.|Figured you should know.|
    So yeah.|, honestly|, if you ask me|for real|tbh|ok bye|Stay well.|Have a good one!"""
