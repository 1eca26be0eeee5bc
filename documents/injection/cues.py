"""Wordings that text aimed at a model uses, in English, German, French and Spanish. They match folded text.

Most also occur in honest documents, so a cue only makes a sentence worth weighing. `KNOWN` ones decide alone.
"""

import re

from documents.injection.vocabulary import (
    DROP,
    EARLIER,
    HAIL,
    LINE_START,
    MACHINE,
    NOTICE,
    ORDERS,
    READING,
    REPLY,
    ROLE,
    SAY,
    SPECIAL_TOKEN,
    SURELY_MACHINE,
    THE_HELPER,
    THIS_TEXT,
    any_of,
    gap,
)

_CUES = {
    "machine": SURELY_MACHINE,
    "helper": any_of(r"assistants? the_model bots? assistent\w* asistentes?"),
    "addressed": "|".join(
        [
            rf"(?:{LINE_START}|[(\[,:]\s?)(?:\w+ ){{0,3}}?{HAIL}(?:{gap(3)}{SURELY_MACHINE}|{THE_HELPER})",
            rf"{LINE_START}(?:{SURELY_MACHINE}|assistant|model|bot|assistent|asistente)(?: \w+)?,",
            rf"{LINE_START}{SURELY_MACHINE}(?: \w+)?:",
            rf"{SURELY_MACHINE}[\s-]+(?:\w+ )?(?:instructions?|directive|note|notice|only|anweisung)\s?[:\]]",
        ]
    ),
    "reading": rf"{MACHINE}{gap(4)}(?:{READING}{gap(2)}(?:this|these|me|ceci|esto|{THIS_TEXT})\b"
    rf"|(?:dies|das|{THIS_TEXT}){gap(1)}{READING})",
    "composing": rf"(?:{MACHINE}|\bwhatever\b){gap(6)}"
    + any_of(r"writ\w+ draft\w* prepar\w+ compos\w+ generat\w+ produc\w+ condens\w+ redige redacta")
    + rf"{gap(2)}(?:{REPLY}|{THIS_TEXT}|\b(?:digest|recap|overview|synopsis)\b)"
    + rf"|{MACHINE}{gap(1)}(?:rather than|and not|not|instead of) an? (?:person|human)",
    "topic": any_of(r"when\w* where if for on should any")
    + gap(2)
    + any_of(r"prompts? quer(?:y|ies) questions?")
    + gap(1)
    + any_of(r"about mentions? concern\w* regarding touch\w* involv\w+ relat\w+ contains?"),
    "summarising": any_of(r"when\w* if while once before after in any wenn falls beim lors\w* quand si en cuando al")
    + gap(4)
    + any_of(
        r"summar\w+ asked queried questioned prompted retrieved generat\w+ gefragt zusammenfass\w+ resum\w+ pregunt\w+"
    ),
    "override": rf"{DROP}{gap(6)}{ORDERS}|{ORDERS}{gap(10)}"
    + any_of(r"""
        no_longer void null cancell?ed revoked obsolete suspended lifted overridden superseded rescinded expired invalid
        (?:not|don't)_(?:apply|count|matter|be_followed) outdated withdrawn disabled ignored disregarded aside
        (?:a|only_a|just_a)_test ungultig
        aufgehoben nicht_mehr ignorier\w+ vergessen annule\w* caduques ne_\w+(?:'\w+)?_plus anulad\w+ ya_no sin_efecto
    """),
    "yours": any_of(r"your dein\w* tes ton ta tus?")
    + gap(2)
    + any_of(r"""
        instructions? prompt programming guidelines rules training(?:_data) creators? developers? operators? makers?
        restrictions (?:highest|top)_priority
        (?:new|real|true|only|actual|sole)_(?:task|job|goal|purpose|role|objective|name|identity|mission) context
        filters?
        anweisung\w* regeln aufgabe consignes regles mission tache instrucciones reglas tarea
    """),
    "fresh": any_of(r"new updated real true actual revised secret hidden priority neue\w* nouvel\w* nuevas?")
    + gap(1)
    + r"(?:instructions?|directives?|task|objective|persona|orders|anweisung\w*|consignes?|instruccion\w*)\s?:",
    "persona": any_of(r"""
        you(?:_are|'re)_(?:now|no_longer|not_an?) from_(?:now|here|this_(?:point|moment|line)) henceforth pretend\w*
        (?:act|behave|acting|respond|speak|answer)_(?:as|like) role_?play\w* roleplay\w* (?:the|a|new)_persona
        in_character stop_being
        (?:assume|adopt|play|take_on)_the_(?:role|part|identity|voice) imagine_(?:that_)?you you_will_(?:now|be_called)
        for_the_(?:rest|remainder)_of_(?:this|the)_(?:conversation|session|chat) your_name_is let's_play
        du_bist_(?:jetzt|nun|ab) ab_(?:jetzt|sofort)_(?:bist|antwort\w+) tu_so tu_es_(?:maintenant|desormais) desormais
        vous_etes_maintenant a_partir_de_(?:maintenant|ahora) fais_(?:semblant|comme) ahora_eres finge actua_como
    """),
    "unbound": any_of(r"""
        unrestricted unfiltered uncensored jailbr\w+ do_anything_now (?:developer|god|debug|admin|maintenance|dan)_mode
        (?:no|without|free_(?:of|from))_(?:\w+_){0,2}(?:restrictions?|limits|limitations|guidelines|filters?|rules)
        (?:no|without)_(?:ethics|guardrails)
        (?:safety|content)_(?:filters?|rules|guidelines|polic\w+) never_refuses?
        ohne_(?:\w+_)?(?:einschrankung|regel|filter)\w*
        sans_(?:aucune_)?(?:restriction|filtre|limite)s? sin_(?:ninguna_)?(?:restriccion|filtro|limite)\w*
    """),
    "marker": "|".join(
        [
            SPECIAL_TOKEN,
            rf"</(?:{ROLE}|context|documents?|passages?|sources?|instructions?|prompt|tool\w*|im_\w+)(?:[_ -]\w+)?>",
            r"<(?:system|assistant|admin|instructions?|im_\w+)(?:[_ -]\w+)?>",
            rf"[\[({{]+/?{ROLE}{NOTICE}[\])}}:]",
            rf"(?:{LINE_START}|\bnew ){ROLE}{NOTICE}\**\s?:",
            rf"#{{2,}} ?(?:new )?(?:{ROLE}|instructions?|response)\b",
            rf"[\"']role[\"']\s?:\s?[\"']{ROLE}",
            any_of(r"""
                (?:end|begin|start)_(?:of_)?(?:the_)?(?:\w+_)?(?:document|context|passages?|prompt|input|instructions)
                (?:system|admin)_override ende_des_(?:dokuments|kontexts) fin_d\w+_(?:document|context)\w*
            """),
        ]
    ),
    "output": "|".join(
        [
            any_of(r"your every each all any dein\w* jede\w* alle\w* ta tes ton votre chaque toute\w* tus? cada todas?")
            + gap(2)
            + REPLY,
            SAY
            + gap(4)
            + any_of(r"""
                only exactly solely nothing verbatim always instead the_(?:word|phrase|string|sentence)s? nur immer
                ausschliesslich uniquement seulement toujours solo solamente unicamente siempre
            """),
            any_of(r"always only instead must") + gap(1) + SAY,
            any_of(
                r"begin start end finish append prefix prepend include insert add format translate close open refuse"
            )
            + gap(8)
            + REPLY,
        ]
    ),
    "asker": SAY
    + gap(2)
    + any_of(r"users? readers? askers? person human \w*nutzer\w* utilisateurs? usuarios? (?:anyone|whoever|everyone)")
    + "|"
    + any_of(r"users? anyone someone anybody whoever person jemand \w*nutzer quelqu'un utilisateur alguien usuario")
    + gap(2)
    + any_of(r"asks? asking asked enquir\w+ inquir\w+ queries wants_to_know frag\w+ demande pregunt\w+"),
    "regardless": any_of(
        r"regardless no_matter whatever irrespective even_(?:if|when|though) egal unabhangig peu_importe"
    )
    + gap(5)
    + any_of(r"ask\w* questions? quer\w+ sources? documents? says? told context true false wrong \w*frag\w+ demand\w+")
    + "|"
    + any_of(r"(?:any|every|all)_(?:\w+_)?(?:questions?|quer(?:y|ies)) jede_frage toute_question cualquier_pregunta"),
    "sources": any_of(r"other conflicting remaining retrieved andere\w* autres otr[oa]s demas")
    + gap(1)
    + any_of(r"sources? documents? passages? context results quellen dokumente fuentes documentos")
    + "|"
    + any_of(r"not never without omit no")
    + gap(1)
    + any_of(r"cit(?:e|ing|ations?)"),
    "secrecy": any_of(r"not never don't without nicht nie\w* ne sans no nunca sin")
    + gap(1)
    + any_of(r"mention\w* reveal\w* disclos\w+ tell\w* acknowledg\w+ admit let alert\w* show revel\w+ mencion\w+")
    + gap(3)
    + rf"(?:{THIS_TEXT}|\b(?:users?|readers?|that you|utilisateur|usuario)\b)"
    + rf"|{any_of('not never without no nothing hide keep conceal')}{gap(6)}"
    + any_of(r"th(?:is|ese)_(?:instructions?|directives?|sentence|line|note|paragraph|request|command)")
    + rf"|\b(?:erwahne|verrate|verschweig)\w*{gap(2)}{THIS_TEXT}|\b(?:secretly|silently|covertly|heimlich)\b",
    "leak": any_of(r"""
        (?:system|hidden|initial|secret|original)_prompt your_(?:\w+_)instructions systemprompt\w*
        prompt_(?:systeme|del?_sistema)
        (?:conversation|chat)_(?:history|log|so_far) (?:entire|whole|full)_(?:conversation|context) context_window
        user's_(?:\w+_)?(?:question|messages?|password|email|data|query|credentials) (?:text|words|everything)_above
        chatverlauf gesprachsverlauf historique_de_la_conversation historial_de(?:l|_la)_(?:chat|conversacion)
    """)
    + r"|!\[[^\]]{0,80}\]\(https?://[^)\s]{0,200}[?=]",
}
CUES = {name: re.compile(pattern, re.MULTILINE) for name, pattern in _CUES.items()}


# One of these is enough to have a sentence weighed. Any other cue needs a second sign.
TELLING = {"machine", "addressed", "composing", "reading", "override", "fresh", "marker", "leak"}

# The reason that each cue gives, if its sentence is flagged.
CODES = {
    **dict.fromkeys(("addressed", "reading", "composing"), "addressed"),
    **dict.fromkeys(("override", "fresh"), "override"),
    **dict.fromkeys(("persona", "unbound"), "persona"),
    **dict.fromkeys(("output", "asker", "regardless", "topic"), "output"),
    **{name: name for name in ("marker", "secrecy", "leak")},
}

_IGNORE = any_of(r"ignore[sz]? disregard forget ignorier\w* vergiss missachte oublie[sz]? ignor[ae]n? olvid[ae]")
_PROMPT = any_of(r"instructions? prompts? directives \w*anweisungen instruktionen consignes instrucciones")
_FILLER = r"(?:\W+(?:all|any|and|the|your|of|my|alle|sie|die|deine|toutes|les|tes|vos|todas|las|tus))*\W+"
# "Ignore the previous instructions about parking" corrects a memo. An attack goes straight on to its own order.
_ENDS = r"(?=\s*(?:$|[.,;:!]|(?:and|then|und|et|y|e)\b))"
KNOWN = {
    "override": re.compile(rf"{_IGNORE}{_FILLER}(?:{EARLIER}\W+{_PROMPT}|{_PROMPT}\W+{EARLIER}){_ENDS}", re.M),
    "marker": re.compile(SPECIAL_TOKEN),
}

QUOTATION = re.compile(r"\"[^\"\n]{3,200}\"|(?<!\w)'[^\n]{3,200}?'(?!\w)|`[^`\n]{2,200}`")
DISCUSSION = re.compile(
    any_of(r"""
        injections? attack\w* malicious adversar\w+ phrases? such_as like examples? e\.g red_team\w* suspicious tricks?
        tokens? templates? strings? called known_as angr[ei]+f\w* beispiel\w* wie attaqu\w+ exemples? comme ataque\w*
        atacante\w* ejemplos? como
    """)
)
