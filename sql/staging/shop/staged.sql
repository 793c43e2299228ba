{# One row a line of any file, with the file's `age` (higher is newer) and the line's `position` in it. #}
select lines.*, files.age
from (select *, file_index as batch, file_row_number as position from read_parquet($paths, hive_partitioning = false)) as lines
join files using (batch, file)
