CASE
  WHEN `Pat` COLLATE BINARY = 'None' THEN 'No'
  WHEN `Pat` COLLATE BINARY = 'Full' THEN CASE
    WHEN `Hun` COLLATE BINARY = 'Yes' THEN CASE
      WHEN `Type` COLLATE BINARY = 'Italian' THEN 'No'
      WHEN `Type` COLLATE BINARY = 'Thai' AND `Fri` COLLATE BINARY = 'No' THEN 'No'
      ELSE 'Yes'
    END
    ELSE 'No'
  END
  ELSE 'Yes'
END
