-- A regex set applied in every chat. Now it applies where it is switched on: in all that exist.
UPDATE scene SET choices = json_set(choices, '$.script_switches', json((
    SELECT json_group_object('set:' || id, json('true')) FROM item WHERE kind = 'regex'
))) WHERE json_valid(choices) AND EXISTS (SELECT 1 FROM item WHERE kind = 'regex');
