# Seeds for learning a corpus's negations, by language. The lists are model-labelled, and the corpus has the last word.
# negators:  words that negate by themselves. One that starts with - is an ending.
# particles: words that come with a negator, or that negate together with one of the `partners`.
# prefixes:  those that may turn a word into its opposite.
# suffixes:  those that do, as the end of an unknown word that must not be left out.
# contractions: what each word, or each ending after a -, stands for.
en:
  negators: not no never without cannot none nothing nobody neither nor non nowhere unless -n't 't
  prefixes: un dis de non in im ir il
  suffixes: less
  contractions: {can't: cannot, won't: will not, shan't: shall not, ain't: is not, -n't: " not", -'re: " are", -'ll: " will",
    -'ve: " have", i'm: I am, it's: it is, that's: that is, there's: there is, what's: what is, here's: here is}
fr:
  negators: pas non sans jamais aucun aucune aucuns aucunes rien ni
  particles: ne n'
  partners: plus personne guère nul nulle
  prefixes: dé dés in im ir il
de:
  negators: nicht kein keine keinen keinem keiner keines keins nie niemals nichts niemand ohne weder nein
  prefixes: un de ent nicht
  suffixes: los frei
es:
  negators: no sin nunca jamás ningún ninguno ninguna nada nadie ni tampoco
  prefixes: des de in im ir
it:
  negators: non no senza nessun nessuno nessuna niente nulla né
  prefixes: dis de in im ir s
pt:
  negators: não sem nunca jamais nenhum nenhuma nada ninguém nem
  prefixes: des in im ir
nl:
  negators: niet geen nooit niets niemand zonder noch nee
  prefixes: on de ont
  suffixes: loos loze
sv:
  negators: inte ej icke ingen inget inga aldrig ingenting utan nej
  prefixes: o av in
  suffixes: lös
fi:
  negators: ei en et emme ette eivät eikä etkä eivätkä eikö älä älkää äläkä ettei etteivät ellei ellet elleivät jollei jollet ilman
    -matta -mättä
  prefixes: epä
  suffixes: ton tön toma tömä tont tönt matta mättä maton mätön
ru:
  negators: не нет без ни никогда нельзя
  prefixes: не без бес де
uk:
  negators: не ні немає без ніколи
  prefixes: не без де
pl:
  negators: nie bez nigdy brak ani
  prefixes: nie bez de od
tr:
  negators: değil değildir yok yoktur hayır asla
  suffixes: ma me sız siz suz süz
ar:
  negators: لا لم لن ليس ليست غير بدون دون عدم
hi:
  negators: नहीं न मत बिना
ur:
  negators: نہیں نہ مت بغیر غیر
zh:
  negators: 不 没 沒 无 無 未 勿
