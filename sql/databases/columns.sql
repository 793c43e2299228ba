-- One row a column of the table, or other relation, of this name. `is_marked` says that we made it.
{% if dialect == "sqlite" %}
select columns.name, columns.type, instr(owner.sql, '{{ mark }}') > 0 as is_marked
from sqlite_master as owner, pragma_table_info(owner.name) as columns
where lower(owner.name) = '{{ name }}'
{% else %}
select
    attname::text as name,
    format_type(atttypid, atttypmod) as type,
    exists (select from pg_constraint where conrelid = attrelid and conname = '{{ mark }}') as is_marked
from pg_attribute
where attrelid = to_regclass('{{ table }}') and attnum > 0 and not attisdropped
{% endif %}
