{# What buying again means: a purchase after the cutoff, up to and including `label_until`. #}
(day > cutoff and day <= label_until)
