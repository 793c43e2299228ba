{# The purchases to roll up. Those of a later segment go on from the earlier ones of the same keys. #}
{% if is_continued %}
(
    from {{ purchases }}
    union all
    select earlier.*
    from earlier_purchases as earlier
    semi join {{ purchases }} as new
        {% for key in keys %}
        {{ "on" if loop.first else "and" }} new.{{ key }} is not distinct from earlier.{{ key }}
        {% endfor %}
)
{% else %}
{{ purchases }}
{% endif %}
